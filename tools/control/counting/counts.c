#include "tools/control/counting/counts.h"

#include <math.h>

void spread_add(Spread *spread, double value)
{
	spread->least = spread->times ? MIN(spread->least, value) : value;
	spread->most = MAX(spread->most, value);
	double distance = value - spread->mean;
	spread->mean += distance / ++spread->times;
	spread->squares += distance * (value - spread->mean);
}

double spread_deviation(const Spread *spread)
{
	return spread->times > 1 ? sqrt(spread->squares / (spread->times - 1)) : NAN;
}

static int compare_keys(const void *first, const void *second, G_GNUC_UNUSED void *unused)
{
	const CountKey *a = first, *b = second;
	if (a->place != b->place)
		return a->place < b->place ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

static void count_free(void *row)
{
	Count *count = row;
	g_free((char *)count->key.comm);
	g_free(count);
}

Counts *counts_new(void)
{
	Counts *counts = g_new0(Counts, 1);
	counts->rows = g_tree_new_full(compare_keys, NULL, count_free, NULL);
	return counts;
}

void counts_free(Counts *counts)
{
	g_tree_unref(counts->rows);
	g_free(counts);
}

void counts_add(Counts *counts, const CountKey *key, const TallyReading *before,
		const TallyReading *after)
{
	Count *count = g_tree_lookup(counts->rows, key);
	if (!count) {
		count = g_new0(Count, 1);
		count->key = *key;
		count->key.comm = g_strdup(key->comm);
		g_tree_insert(counts->rows, count, count);
	}
	TallyReading start = before ? *before : (TallyReading){ 0 };
	uint64_t scaled;
	if (tally_reading_scaled(&start, after, &scaled)) {
		spread_add(&count->value, (double)scaled * key->event->scale);
		count->scaled += scaled;
	}
	count->runs++;
	count->raw += after->value - start.value;
	count->enabled += after->enabled - start.enabled;
	count->running += after->running - start.running;
}

static gboolean collect(G_GNUC_UNUSED void *key, void *count, void *rows)
{
	g_ptr_array_add(rows, count);
	return FALSE;
}

GPtrArray *counts_rows(const Counts *counts)
{
	GPtrArray *rows = g_ptr_array_new();
	g_tree_foreach(counts->rows, collect, rows);
	return rows;
}

const Count *counts_find(const Counts *counts, size_t index, int place)
{
	return g_tree_lookup(counts->rows, &(CountKey){ .index = index, .place = place });
}
