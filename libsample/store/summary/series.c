#include "libsample/store/summary/series.h"

enum {
	MAX_ROWS = MAX_SEGMENT_ROWS / 4,
	MAX_UNMERGED = 16384,
};

/* In seconds. Each divides the next, and the offsets of time zones are multiples of 900. */
static const uint32_t steps[] = { 1, 5, 10, 30, 60, 300, 900, 1800, 3600, 6 * 3600, 24 * 3600 };

Series series_start(size_t limit)
{
	return (Series){ g_array_new(false, false, sizeof(StoredRow)), .limit = limit,
			 .step = NS_PER_SECOND };
}

void series_clear(Series *series)
{
	g_array_unref(series->rows);
}

static int64_t slot_of(const Series *series, int64_t time)
{
	return time - time % (int64_t)series->step;
}

void series_widen(Series *series, uint64_t step)
{
	for (size_t i = 0; i < G_N_ELEMENTS(steps) && series->step < step; i++)
		series->step = MAX(series->step, steps[i] * (uint64_t)NS_PER_SECOND);
}

static void merge(Series *series)
{
	uint64_t step;
	do {
		for (size_t i = 0; i < series->rows->len; i++) {
			StoredRow *row = &g_array_index(series->rows, StoredRow, i);
			row->time = slot_of(series, row->time);
		}
		rows_merge(series->rows);
		step = series->step;
		if (series->rows->len > series->limit)
			series_widen(series, step + 1);
	} while (series->step != step);
	series->merged = series->rows->len;
}

static bool add_part(Series *series, const StoredRow *row, uint32_t label)
{
	GArray *rows = series->rows;
	StoredRow total = {
		slot_of(series, row->time), row->count,	       row->weight,    label, UNKNOWN_ID,
		.counter = row->counter,    .wait = row->wait, .cut = row->cut
	};
	StoredRow *last = rows->len ? &g_array_index(rows, StoredRow, rows->len - 1) : NULL;
	if (last && rows_share_group(last, &total)) {
		last->count += total.count;
		last->weight += total.weight;
		return true;
	}
	g_array_append_val(rows, total);
	if (rows->len > series->merged + MAX_UNMERGED)
		merge(series);
	return series->merged <= MAX_ROWS;
}

bool series_add(Series *series, const StoredRow *row, uint64_t resolution, uint32_t label)
{
	StoredRow rest = *row, part;
	while (rest.more_slots &&
	       row_take_part(&rest, slot_of(series, rest.time) + (int64_t)series->step, resolution,
			     &part))
		if (!add_part(series, &part, label))
			return false;
	return add_part(series, &rest, label);
}

void series_put(Series *series, Packer *packer, TimeRange span)
{
	merge(series);
	Columns out = { 0 };
	rows_put(&out, series->rows, series->step, UINT32_MAX);
	packer_put(packer, CHUNK_SERIES, span, &out);
}
