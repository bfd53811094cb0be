/*
 * Blocked time by thread and by the place that waited. Idle threads would drown the waits that
 * matter, so they are counted apart, and only by place.
 */
#include "tools/cli/amount.h"
#include "tools/profile/buckets.h"
#include "tools/profile/grouping.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/waiting.h"
#include "tools/views/report/key_columns.h"
#include "tools/views/report/view.h"
#include "tools/views/report/weight_columns.h"

/* A pool's threads wake once, to exit: one wait of this much of the profile is idleness too. */
#define IDLE_SHARE 0.8

enum {
	THREAD_KEYS = 2,
	PLACE_KEYS = 4
};
static const Keys blocked_keys = { THREAD_KEYS + PLACE_KEYS,
				   { KEY_COMM, KEY_TID, KEY_WAIT, KEY_IMAGE, KEY_SYMBOL,
				     KEY_DEFINITION } };
static const Keys place_keys = { PLACE_KEYS, { KEY_WAIT, KEY_IMAGE, KEY_SYMBOL, KEY_DEFINITION } };

typedef struct {
	uint64_t tid;
	bool woke;
	bool slept_through;
} Sleeper;

typedef struct {
	const ProfileEvent *event;
	uint32_t index; /* of the event */
	Grouping *grouping;
	InternTable sleepers;
} Blocked;

static void blocked_clear(Blocked *blocked)
{
	grouping_free(blocked->grouping);
	intern_table_clear(&blocked->sleepers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Blocked, blocked_clear)

static Sleeper *sleeper_of(Blocked *blocked, Group group)
{
	const KeyValue *tid = &group.values[keys_find(&blocked_keys, KEY_TID)];
	return intern_table_item(&blocked->sleepers, intern_table_add(&blocked->sleepers, tid));
}

static Blocked blocked_find(Profile *profile)
{
	uint32_t index = profile_off_cpu_event(profile);
	Blocked blocked = { &profile->events[index], index,
			    profile_group(profile, &blocked_keys, false),
			    intern_table_make(sizeof(Sleeper), sizeof(KeyValue)) };
	grouping_sort(blocked.grouping, index);
	double span =
		(double)profile_sampled_time(profile, (TimeRange){ profile->start, profile->end });
	/* Each run of a command has threads of its own. */
	if (g_strcmp0(profile->origin.scope, "command") == 0)
		span /= MAX(profile->run_count, 1);
	for (size_t rank = 0; rank < grouping_count(blocked.grouping); rank++) {
		Group group = grouping_get(blocked.grouping, rank);
		Weight weight = group.self[index];
		Sleeper *sleeper = sleeper_of(&blocked, group);
		sleeper->woke |= weight.samples > 0;
		sleeper->slept_through |=
			span > 0 && weight.samples <= 1 && weight.value >= IDLE_SHARE * span;
	}
	return blocked;
}

static bool is_idle(Blocked *blocked, Group group)
{
	const Sleeper *sleeper = sleeper_of(blocked, group);
	return !sleeper->woke || sleeper->slept_through;
}

static void print_active(Blocked *blocked, Profile *profile, Cutoff cutoff, uint64_t whole,
			 Terminal *terminal)
{
	g_autoptr(TextTable) table = text_table_new();
	share_columns_add(table, "share", blocked->event);
	text_table_column(table, (TextColumn){ "waits", .right = true, .optional = true });
	g_autoptr(KeyColumns) keys = key_columns_new(table, &blocked_keys);
	key_columns_add_images(keys, profile);
	size_t hidden = 0;
	for (size_t rank = 0; rank < grouping_count(blocked->grouping); rank++) {
		Group group = grouping_get(blocked->grouping, rank);
		Weight weight = group.self[blocked->index];
		if (!weight.value || is_idle(blocked, group))
			continue;
		if (percent_of(weight.value, whole) < cutoff.threshold || cutoff.limit-- <= 0) {
			hidden++;
			continue;
		}
		share_cells_add(table, weight.value, whole, blocked->event);
		text_table_cell(table, STYLE_DIM, "%s", amount_count(weight.samples).text);
		key_columns_add_cells(keys, group.values);
	}
	terminal_paragraph(terminal, STYLE_BOLD, 0, "Blocked, in threads that woke: %s",
			   amount_time(whole).text);
	text_table_print(table, terminal);
	if (hidden)
		terminal_paragraph(terminal, STYLE_DIM, 0,
				   "and %s more row%s (--limit 0 shows all)",
				   amount_count(hidden).text, hidden == 1 ? "" : "s");
}

/* The idle threads that wait in one place. */
typedef struct {
	KeyValue place[PLACE_KEYS];
	const KeyValue *first_thread;
	uint64_t threads;
	uint64_t time;
} Pool;

static int compare_pools(const void *left, const void *right)
{
	const Pool *a = left, *b = right;
	return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
				  : keys_compare(&place_keys, a->place, b->place);
}

/* Each thread counts in the place of its longest wait. The result is for reading in order alone. */
static InternTable find_pools(Blocked *blocked)
{
	InternTable pools = intern_table_make(sizeof(Pool), offsetof(Pool, first_thread));
	g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
	for (size_t rank = 0; rank < grouping_count(blocked->grouping); rank++) {
		Group group = grouping_get(blocked->grouping, rank);
		if (!group.self[blocked->index].value || !is_idle(blocked, group) ||
		    !g_hash_table_add(counted, sleeper_of(blocked, group)))
			continue;
		Pool *pool = intern_table_item(
			&pools, intern_table_add(&pools, group.values + THREAD_KEYS));
		if (!pool->threads++)
			pool->first_thread = group.values;
		pool->time += group.self[blocked->index].value;
	}
	if (pools.count)
		qsort(pools.items, pools.count, sizeof(Pool), compare_pools);
	return pools;
}

static void print_idle(Blocked *blocked, Profile *profile, Cutoff cutoff, Terminal *terminal)
{
	g_auto(InternTable) pools = find_pools(blocked);
	g_autoptr(TextTable) table = text_table_new();
	text_table_column(table, (TextColumn){ "threads", .right = true });
	text_table_column(table, (TextColumn){ "each", .right = true, .optional = true });
	text_table_column(table, (TextColumn){ "such as", .cut = CUT_END });
	g_autoptr(KeyColumns) keys = key_columns_new(table, &place_keys);
	key_columns_add_images(keys, profile);
	uint64_t threads = 0;
	for (uint32_t i = 0; i < pools.count; i++) {
		const Pool *pool = intern_table_item(&pools, i);
		threads += pool->threads;
		if (i >= cutoff.limit)
			continue;
		g_autofree char *comm = key_value_text(KEY_COMM, pool->first_thread[0]);
		g_autofree char *tid = key_value_text(KEY_TID, pool->first_thread[1]);
		text_table_cell(table, STYLE_PLAIN, "%s", amount_count(pool->threads).text);
		text_table_cell(table, STYLE_PLAIN, "%s",
				amount_time((double)pool->time / (double)pool->threads).text);
		text_table_cell(table, STYLE_PLAIN, "%s %s", comm, tid);
		key_columns_add_cells(keys, pool->place);
	}
	terminal_paragraph(terminal, STYLE_BOLD, 0,
			   "Idle or stuck, in one wait throughout: %s thread%s",
			   amount_count(threads).text, threads == 1 ? "" : "s");
	text_table_print(table, terminal);
	if (pools.count > cutoff.limit)
		terminal_paragraph(terminal, STYLE_DIM, 0, "and %ld more (--limit 0 shows all)",
				   (long)pools.count - cutoff.limit);
}

void blocked_print(const Question *question, Profile *profile, Terminal *terminal)
{
	g_auto(Blocked) blocked = blocked_find(profile);
	uint64_t active = 0;
	for (size_t rank = 0; rank < grouping_count(blocked.grouping); rank++) {
		Group group = grouping_get(blocked.grouping, rank);
		active += is_idle(&blocked, group) ? 0 : group.self[blocked.index].value;
	}
	Cutoff cutoff = cutoff_resolve(question->cutoff, FORMAT_TEXT, FLAT_CUTOFF);
	bool any_idle = active < blocked.event->total.value;
	if (active)
		print_active(&blocked, profile, cutoff, active, terminal);
	if (active && any_idle)
		fputc('\n', terminal->out);
	if (any_idle)
		print_idle(&blocked, profile, cutoff, terminal);
	if (!active && !any_idle)
		terminal_paragraph(terminal, STYLE_PLAIN, 0, "No thread was blocked.");
}
