/* Decodes what a run stores besides samples: facts, coverage and the log. */
#include "libsample/store/decode/decoder.h"
#include "libsample/store/format/log_chunk.h"

/* A gap is stored in pieces. This many earlier gaps are searched for one that a piece continues. */
enum {
	MAX_GAPS_AT_ONCE = 16
};

static bool add_note(Decoder *decoder, const char *note)
{
	if (decoder->notes->len == MAX_FACTS)
		return false;
	g_array_append_val(decoder->notes, note);
	return true;
}

static bool set_fact(Decoder *decoder, Fact fact)
{
	for (size_t i = 0; i < decoder->facts->len; i++) {
		Fact *earlier = &g_array_index(decoder->facts, Fact, i);
		if (g_str_equal(earlier->key, fact.key)) {
			*earlier = fact;
			return true;
		}
	}
	if (decoder->facts->len == MAX_FACTS)
		return false;
	g_array_append_val(decoder->facts, fact);
	return true;
}

bool decode_facts(Decoder *decoder, Cursors *in)
{
	const char *key = take_string(in, HEADS, MAX_TEXT_LENGTH);
	const char *value = take_string(in, HEADS, MAX_TEXT_LENGTH) ?: "";
	if (!key || cursors_failed(in) || ++decoder->facts_read > MAX_FACTS * 64)
		return false;
	return g_str_equal(key, NOTE_KEY) ? add_note(decoder, value)
					  : set_fact(decoder, (Fact){ key, value });
}

/* Reads a range, and clips it to the decoder's, which may leave it empty. */
static bool take_range(const Decoder *decoder, Cursors *in, unsigned index, uint64_t wall,
		       TimeRange *clipped)
{
	uint64_t start = wall + take_signed(in, index);
	uint64_t length = take_number(in, index);
	*clipped = (TimeRange){ MAX((int64_t)start, decoder->range.start),
				MIN((int64_t)(start + length), decoder->range.end) };
	return !cursors_failed(in) && start <= INT64_MAX && length <= INT64_MAX - start;
}

static bool take_interval(Decoder *decoder, Cursors *in, uint64_t wall)
{
	GArray *intervals = decoder->intervals;
	TimeRange clipped;
	if (!take_range(decoder, in, HEADS, wall, &clipped) || intervals->len == MAX_COVERAGE)
		return false;
	if (clipped.start >= clipped.end)
		return true;
	TimeRange *last =
		intervals->len ? &g_array_index(intervals, TimeRange, intervals->len - 1) : NULL;
	if (last && last->start <= clipped.start && clipped.start <= last->end)
		last->end = MAX(last->end, clipped.end);
	else
		g_array_append_val(intervals, clipped);
	return true;
}

static bool take_loss(Decoder *decoder, Cursors *in, uint64_t wall)
{
	Loss loss = { .time = (int64_t)(wall + take_signed(in, HEADS)) };
	uint64_t counter = take_number(in, HEADS);
	uint64_t reason = take_number(in, HEADS);
	loss.count = take_number(in, HEADS);
	loss.duration = take_number(in, HEADS);
	if (cursors_failed(in) || loss.time < 0 || counter >= decoder->header->counter_count ||
	    decoder->losses->len == MAX_COVERAGE)
		return false;

	loss.counter = counter;
	/* Samples lost for a reason that a later version knows are lost all the same. */
	loss.reason = reason < LOSS_REASON_COUNT ? reason : LOSS_OTHER;
	if (decoder->range.start <= loss.time && loss.time < decoder->range.end)
		g_array_append_val(decoder->losses, loss);
	return true;
}

static bool take_gap(Decoder *decoder, Cursors *in, uint64_t wall)
{
	GArray *gaps = decoder->gaps;
	Gap gap;
	if (!take_range(decoder, in, COVERAGE_GAPS, wall, &gap.range))
		return false;
	uint64_t reason = take_number(in, COVERAGE_GAPS);
	gap.reason = reason < GAP_REASON_COUNT ? reason : GAP_UNKNOWN;
	gap.subject = take_string(in, COVERAGE_GAPS, MAX_TEXT_LENGTH);
	if (cursors_failed(in) || gaps->len == MAX_COVERAGE)
		return false;
	if (gap.range.start >= gap.range.end)
		return true;

	for (size_t i = gaps->len; i-- > 0 && gaps->len - i <= MAX_GAPS_AT_ONCE;) {
		Gap *earlier = &g_array_index(gaps, Gap, i);
		if (gap_continues(earlier, &gap)) {
			earlier->range.end = MAX(earlier->range.end, gap.range.end);
			return true;
		}
	}
	g_array_append_val(gaps, gap);
	return true;
}

bool decode_coverage(Decoder *decoder, Cursors *in)
{
	take_number(in, HEADS); /* the monotonic time of the clock pair */
	uint64_t wall = take_number(in, HEADS);
	uint64_t interval_count = take_number(in, HEADS);
	uint64_t loss_count = take_number(in, HEADS);
	for (uint64_t i = 0; i < interval_count; i++)
		if (!take_interval(decoder, in, wall))
			return false;
	for (uint64_t i = 0; i < loss_count; i++)
		if (!take_loss(decoder, in, wall))
			return false;
	for (uint64_t count = take_number_or(in, COVERAGE_GAPS, 0); count; count--)
		if (!take_gap(decoder, in, wall))
			return false;
	return !cursors_failed(in);
}

bool decode_log(Decoder *decoder, Cursors *in)
{
	LogEntry entry;
	if (!log_chunk_take(in, &entry) || decoder->entries->len == MAX_LOG_ENTRIES)
		return false;
	if (entry.kind < LOG_STORED_KINDS && span_overlaps(entry.when, decoder->range))
		g_array_append_val(decoder->entries, entry);
	return true;
}
