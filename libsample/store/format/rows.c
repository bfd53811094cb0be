#include "libsample/store/format/rows.h"

#include "libsample/store/format/radix.h"

enum {
	KIND_TRUNCATED = 1 << 0,
	KIND_ARC = 1 << 1,
	KIND_WAIT_SHIFT = 2,
	KIND_WAIT_MASK = 15,
	KIND_COUNTER_SHIFT = 6,
	KIND_ESTIMATED = HEADER_MAX_COUNTERS << KIND_COUNTER_SHIFT,
	MAX_WEIGHT_ZEROS = 19,
};

/* The values that the next group of a segment is stored relative to. */
typedef struct {
	uint64_t slot;
	uint32_t thread;
	uint32_t next_new;
	uint64_t unit_weight;
} Predictions;

static uint32_t kind_of(const StoredRow *row)
{
	return row->counter << KIND_COUNTER_SHIFT |
	       (row->wait & KIND_WAIT_MASK) << KIND_WAIT_SHIFT | (row->is_arc ? KIND_ARC : 0) |
	       (row->cut ? KIND_TRUNCATED : 0) | (row->estimated ? KIND_ESTIMATED : 0);
}

bool rows_share_group(const StoredRow *a, const StoredRow *b)
{
	return a->time == b->time && a->thread == b->thread && a->cpu == b->cpu &&
	       kind_of(a) == kind_of(b) && a->cut == b->cut;
}

static uint64_t by_node(const void *element)
{
	const StoredRow *row = element;
	return (uint64_t)row->node << 32 | row->more_slots;
}

static uint64_t by_waker(const void *element)
{
	const StoredRow *row = element;
	return (uint64_t)row->waker << 32 | row->waker_node;
}

static uint64_t by_source(const void *element)
{
	const StoredRow *row = element;
	return (uint64_t)row->cpu << 32 | kind_of(row) << 8 | row->cut;
}

static uint64_t by_thread(const void *row)
{
	return ((const StoredRow *)row)->thread;
}

static uint64_t by_time(const void *row)
{
	return ((const StoredRow *)row)->time;
}

void rows_group(GArray *rows)
{
	static SortKey *const keys[] = { by_source, by_thread, by_time };
	radix_sort(rows->data, rows->len, sizeof(StoredRow), keys, G_N_ELEMENTS(keys));
}

void rows_merge(GArray *rows)
{
	static SortKey *const keys[] = { by_waker, by_node, by_source, by_thread, by_time };
	radix_sort(rows->data, rows->len, sizeof(StoredRow), keys, G_N_ELEMENTS(keys));
	StoredRow *row = (StoredRow *)rows->data;
	size_t kept = 0;
	for (size_t i = 0; i < rows->len; i++) {
		if (kept && !row[i].estimated && by_node(&row[kept - 1]) == by_node(&row[i]) &&
		    by_waker(&row[kept - 1]) == by_waker(&row[i]) &&
		    rows_share_group(&row[kept - 1], &row[i])) {
			row[kept - 1].count += row[i].count;
			row[kept - 1].weight += row[i].weight;
			row[kept - 1].longest_ms = MAX(row[kept - 1].longest_ms, row[i].longest_ms);
		} else {
			row[kept++] = row[i];
		}
	}
	g_array_set_size(rows, kept);
}

/* Most samples of a counter weigh the same, so the last row predicts the next one's weight. */
static void learn_weight(Predictions *predicted, const StoredRow *row, uint64_t residual)
{
	if (residual)
		predicted->unit_weight = row->count ? row->weight / row->count : 0;
}

static void put_weight(Columns *out, Predictions *predicted, const StoredRow *row)
{
	uint64_t residual = row->weight - row->count * predicted->unit_weight;
	put_signed(out, ROW_WEIGHTS, residual);
	learn_weight(predicted, row, residual);
}

static void take_weight(Cursors *in, Predictions *predicted, StoredRow *row)
{
	uint64_t residual = take_signed(in, ROW_WEIGHTS);
	row->weight = row->count * predicted->unit_weight + residual;
	learn_weight(predicted, row, residual);
}

/* No row predicts the weight of a wait, but it is often a round number. */
static void put_wait(Columns *out, const StoredRow *row)
{
	uint64_t digits = row->weight, zeros = 0;
	for (; digits && digits % 10 == 0; digits /= 10)
		zeros++;
	put_number(out, ROW_WEIGHTS, digits);
	put_number(out, ROW_WEIGHT_ZEROS, zeros);
	put_number(out, ROW_MORE_SLOTS, row->more_slots);
	put_number(out, ROW_LONGEST, row->longest_ms);
	put_number(out, ROW_WAKERS, row->waker);
	if (row->waker)
		put_number(out, ROW_WAKER_STACKS, row->waker_node);
}

static void take_wait(Cursors *in, StoredRow *row)
{
	row->weight = take_number(in, ROW_WEIGHTS);
	uint64_t zeros = take_number(in, ROW_WEIGHT_ZEROS);
	for (uint64_t i = 0; i < zeros && i < MAX_WEIGHT_ZEROS; i++)
		row->weight *= 10;
	row->more_slots = take_number(in, ROW_MORE_SLOTS);
	row->longest_ms = take_number(in, ROW_LONGEST);
	row->waker = take_number(in, ROW_WAKERS);
	row->waker_node = row->waker ? take_number(in, ROW_WAKER_STACKS) : 0;
}

/*
 * Writes either the group's new rows or its old ones, and returns how many. A row is new if its
 * stack has the next new id.
 */
static size_t put_rows(Columns *out, Predictions *predicted, const StoredRow *rows, size_t count,
		       bool new_ones)
{
	uint32_t next_new = predicted->next_new, last = 0;
	size_t put = 0;
	for (const StoredRow *row = rows; row < rows + count; row++) {
		bool is_new = row->node == next_new;
		next_new += is_new;
		if (is_new != new_ones)
			continue;
		if (!is_new)
			put_split(out, ROW_STACKS_LOW, row->node - last);
		last = row->node;
		put_number(out, ROW_COUNTS, row->count);
		if (row->wait)
			put_wait(out, row);
		else
			put_weight(out, predicted, row);
		put++;
	}
	return put;
}

static void put_group(Columns *out, Predictions *predicted, const StoredRow *rows, size_t count,
		      uint64_t resolution)
{
	uint64_t slot = (uint64_t)rows->time / resolution;
	put_number(out, ROW_TIMES, slot - predicted->slot);
	put_signed(out, ROW_THREADS, (uint64_t)rows->thread - predicted->thread);
	put_number(out, ROW_CPUS, (uint32_t)(rows->cpu + 1));
	put_number(out, ROW_KINDS, kind_of(rows));
	if (rows->cut)
		put_number(out, ROW_CUTS, rows->cut);
	predicted->slot = slot;
	predicted->thread = rows->thread;

	size_t old_count = put_rows(out, predicted, rows, count, false);
	size_t new_count = put_rows(out, predicted, rows, count, true);
	put_number(out, ROW_GROUP_SIZES, old_count);
	put_number(out, ROW_GROUP_SIZES, new_count);
	predicted->next_new += new_count;
}

TimeRange rows_put(Columns *out, const GArray *rows, uint64_t resolution, uint32_t first_new)
{
	put_number(out, HEADS, rows->len);
	put_number(out, HEADS, first_new);
	const StoredRow *row = (const StoredRow *)rows->data;
	Predictions predicted = { .next_new = first_new };
	for (size_t start = 0, end = 0; start < rows->len; start = end) {
		while (end < rows->len && rows_share_group(&row[start], &row[end]))
			end++;
		put_group(out, &predicted, &row[start], end - start, resolution);
	}
	int64_t last = 0;
	for (size_t i = 0; i < rows->len; i++)
		last = MAX(last, row[i].time + (int64_t)(row[i].more_slots * resolution));
	return rows->len ? (TimeRange){ row[0].time, last + 1 } : NO_SPAN;
}

static CutReason take_cut(Cursors *in)
{
	uint64_t cut = take_number_or(in, ROW_CUTS, CUT_UNKNOWN);
	return cut && cut < CUT_REASON_COUNT ? cut : CUT_UNKNOWN;
}

/* Returns how many of the `room` rows it filled, or 0 on failure. */
static size_t take_group(Cursors *in, Predictions *predicted, StoredRow *rows, size_t room,
			 uint64_t resolution)
{
	predicted->slot += take_number(in, ROW_TIMES);
	predicted->thread += take_signed(in, ROW_THREADS);
	uint64_t kind = take_number(in, ROW_KINDS);
	uint8_t wait = kind >> KIND_WAIT_SHIFT & KIND_WAIT_MASK;
	StoredRow row = {
		.time = (int64_t)(predicted->slot * resolution),
		.thread = predicted->thread,
		.cpu = take_number(in, ROW_CPUS) - 1,
		.counter =
			MIN((kind & ~(uint64_t)KIND_ESTIMATED) >> KIND_COUNTER_SHIFT, UINT16_MAX),
		.wait = wait < WAIT_REASON_COUNT ? wait : WAIT_OTHER,
		.cut = kind & KIND_TRUNCATED ? take_cut(in) : CUT_NONE,
		.estimated = kind & KIND_ESTIMATED,
		.is_arc = kind & KIND_ARC,
	};
	uint64_t old_count = take_number(in, ROW_GROUP_SIZES);
	uint64_t new_count = take_number(in, ROW_GROUP_SIZES);
	if (old_count > room || new_count > room - old_count)
		return 0;

	for (size_t i = 0; i < old_count + new_count && !in->in[ROW_COUNTS].failed; i++) {
		if (i < old_count)
			row.node += take_split(in, ROW_STACKS_LOW);
		else
			row.node = predicted->next_new++;
		row.count = take_number(in, ROW_COUNTS);
		if (row.wait && cursor_left(&in->in[ROW_WEIGHT_ZEROS]))
			take_wait(in, &row);
		else
			take_weight(in, predicted, &row);
		rows[i] = row;
	}
	return old_count + new_count;
}

bool rows_take(Cursors *in, uint64_t resolution, GArray *rows)
{
	uint64_t count = take_number(in, HEADS);
	Predictions predicted = { .next_new = take_number(in, HEADS) };
	if (count > MAX_SEGMENT_ROWS || count > cursor_left(&in->in[ROW_COUNTS]))
		return false;
	StoredRow *row = (StoredRow *)g_array_set_size(rows, count)->data;
	for (size_t done = 0, taken; done < count; done += taken) {
		taken = take_group(in, &predicted, row + done, count - done, resolution);
		if (!taken)
			return false;
	}
	return !cursors_failed(in);
}
