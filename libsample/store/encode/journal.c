#include "libsample/store/encode/journal.h"

/* Past this many, entries are merged: times get coarser, and counts stay exact. */
enum {
	MAX_PENDING = 4096
};

typedef struct {
	char *key;
	char *value;
	bool written;
} Entry;

struct Journal {
	GArray *facts;	   /* Entry */
	GArray *intervals; /* TimeRange */
	GArray *losses;	   /* Loss */
	GArray *gaps;	   /* Gap, which owns its subject */
};

static void entry_clear(void *data)
{
	Entry *entry = data;
	g_free(entry->key);
	g_free(entry->value);
}

static void gap_clear(void *gap)
{
	g_free((char *)((Gap *)gap)->subject);
}

Journal *journal_new(void)
{
	Journal *journal = g_new(Journal, 1);
	journal->facts = g_array_new(false, false, sizeof(Entry));
	g_array_set_clear_func(journal->facts, entry_clear);
	journal->intervals = g_array_new(false, false, sizeof(TimeRange));
	journal->losses = g_array_new(false, false, sizeof(Loss));
	journal->gaps = g_array_new(false, false, sizeof(Gap));
	g_array_set_clear_func(journal->gaps, gap_clear);
	return journal;
}

void journal_free(Journal *journal)
{
	g_array_unref(journal->facts);
	g_array_unref(journal->intervals);
	g_array_unref(journal->losses);
	g_array_unref(journal->gaps);
	g_free(journal);
}

void journal_set_fact(Journal *journal, const char *key, const char *value)
{
	for (size_t i = 0; i < journal->facts->len; i++) {
		const Entry *entry = &g_array_index(journal->facts, Entry, i);
		if (!g_str_equal(entry->key, key))
			continue;
		if (g_str_equal(entry->value, value))
			return;
		if (!g_str_equal(key, NOTE_KEY))
			g_array_remove_index(journal->facts, i--);
	}
	if (journal->facts->len < MAX_FACTS / 4) {
		Entry entry = { g_strdup(key), g_strdup(value), false };
		g_array_append_val(journal->facts, entry);
	}
}

void journal_add_interval(Journal *journal, TimeRange interval)
{
	GArray *intervals = journal->intervals;
	if (interval.start >= interval.end)
		return;
	if (intervals->len) {
		TimeRange *last = &g_array_index(intervals, TimeRange, intervals->len - 1);
		bool touches = interval.start <= last->end && last->start <= interval.end;
		if (touches || intervals->len == MAX_PENDING) {
			*last = span_join(*last, interval);
			return;
		}
	}
	g_array_append_val(intervals, interval);
}

void journal_add_loss(Journal *journal, const Loss *loss)
{
	GArray *losses = journal->losses;
	for (size_t i = losses->len; i-- > 0;) {
		Loss *earlier = &g_array_index(losses, Loss, i);
		if (earlier->time != loss->time && losses->len < MAX_PENDING)
			break;
		if (earlier->counter == loss->counter && earlier->reason == loss->reason) {
			earlier->count += loss->count;
			earlier->duration += loss->duration;
			return;
		}
	}
	g_array_append_val(losses, *loss);
}

void journal_add_gap(Journal *journal, const Gap *gap)
{
	GArray *gaps = journal->gaps;
	if (gap->range.start >= gap->range.end)
		return;
	for (size_t i = gaps->len; i-- > 0;) {
		Gap *earlier = &g_array_index(gaps, Gap, i);
		if (gap_continues(earlier, gap) ||
		    (gaps->len >= MAX_PENDING && earlier->reason == gap->reason)) {
			earlier->range = span_join(earlier->range, gap->range);
			return;
		}
	}
	Gap copy = { gap->range, gap->reason, g_strdup(gap->subject) };
	g_array_append_val(gaps, copy);
}

static bool has_coverage(const Journal *journal)
{
	return journal->intervals->len || journal->losses->len || journal->gaps->len;
}

bool journal_has_news(const Journal *journal)
{
	const GArray *facts = journal->facts;
	return has_coverage(journal) ||
	       (facts->len && !g_array_index(facts, Entry, facts->len - 1).written);
}

static void put_facts(const Journal *journal, Packer *packer, bool all)
{
	Columns out = { 0 };
	for (size_t i = 0; i < journal->facts->len; i++) {
		const Entry *entry = &g_array_index(journal->facts, Entry, i);
		if (all || !entry->written) {
			put_string(&out, HEADS, entry->key, MAX_TEXT_LENGTH);
			put_string(&out, HEADS, entry->value, MAX_TEXT_LENGTH);
		}
	}
	if (columns_size(&out))
		packer_put(packer, CHUNK_FACTS, NO_SPAN, &out);
}

static void put_coverage(const Journal *journal, Packer *packer, ClockPair clock)
{
	Columns out = { 0 };
	TimeRange span = NO_SPAN;
	put_number(&out, HEADS, clock.monotonic);
	put_number(&out, HEADS, clock.wall);
	put_number(&out, HEADS, journal->intervals->len);
	put_number(&out, HEADS, journal->losses->len);
	for (size_t i = 0; i < journal->intervals->len; i++) {
		TimeRange interval = g_array_index(journal->intervals, TimeRange, i);
		put_signed(&out, HEADS, (uint64_t)interval.start - clock.wall);
		put_number(&out, HEADS, interval.end - interval.start);
		span = span_join(span, interval);
	}
	for (size_t i = 0; i < journal->losses->len; i++) {
		const Loss *loss = &g_array_index(journal->losses, Loss, i);
		put_signed(&out, HEADS, (uint64_t)loss->time - clock.wall);
		put_number(&out, HEADS, loss->counter);
		put_number(&out, HEADS, loss->reason);
		put_number(&out, HEADS, loss->count);
		put_number(&out, HEADS, loss->duration);
		span = span_join(span, (TimeRange){ loss->time, loss->time + 1 });
	}
	put_number(&out, COVERAGE_GAPS, journal->gaps->len);
	for (size_t i = 0; i < journal->gaps->len; i++) {
		const Gap *gap = &g_array_index(journal->gaps, Gap, i);
		put_signed(&out, COVERAGE_GAPS, (uint64_t)gap->range.start - clock.wall);
		put_number(&out, COVERAGE_GAPS, gap->range.end - gap->range.start);
		put_number(&out, COVERAGE_GAPS, gap->reason);
		put_string(&out, COVERAGE_GAPS, gap->subject, MAX_TEXT_LENGTH);
		span = span_join(span, gap->range);
	}
	packer_put(packer, CHUNK_COVERAGE, span, &out);
}

void journal_put(const Journal *journal, Packer *packer, ClockPair clock, bool new_file)
{
	put_facts(journal, packer, new_file);
	if (has_coverage(journal))
		put_coverage(journal, packer, clock);
}

void journal_confirm(Journal *journal)
{
	for (size_t i = 0; i < journal->facts->len; i++)
		g_array_index(journal->facts, Entry, i).written = true;
	g_array_set_size(journal->intervals, 0);
	g_array_set_size(journal->losses, 0);
	g_array_set_size(journal->gaps, 0);
}
