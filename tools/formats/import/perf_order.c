#include "tools/formats/import/perf_order.h"

typedef struct {
	uint64_t time;
	PerfRecord *record;
} Entry;

struct PerfOrder {
	GArray *entries; /* [0, taken) are gone, [taken, settled) sorted, and the rest wait */
	size_t taken, settled;
	size_t waiting_bytes, max_bytes;
	uint64_t newest, newest_at_mark;
};

PerfOrder *perf_order_new(size_t max_bytes)
{
	PerfOrder *order = g_new0(PerfOrder, 1);
	order->entries = g_array_new(false, false, sizeof(Entry));
	order->max_bytes = max_bytes;
	return order;
}

static Entry *entry_at(const PerfOrder *order, size_t index)
{
	return &g_array_index(order->entries, Entry, index);
}

void perf_order_free(PerfOrder *order)
{
	for (size_t i = order->taken; i < order->entries->len; i++)
		g_free(entry_at(order, i)->record);
	g_array_unref(order->entries);
	g_free(order);
}

static size_t cost_of(const PerfRecord *record)
{
	return record->size + 2 * sizeof(Entry);
}

static int compare_times(const void *a, const void *b)
{
	uint64_t first = ((const Entry *)a)->time, second = ((const Entry *)b)->time;
	return (first > second) - (first < second);
}

/* Settles all up to `time`, and then more until at most `keep_bytes` wait. */
static void settle(PerfOrder *order, uint64_t time, size_t keep_bytes)
{
	g_array_remove_range(order->entries, 0, order->taken);
	g_array_sort(order->entries, compare_times); /* stable */
	order->taken = order->settled = order->waiting_bytes = 0;
	for (size_t i = order->entries->len; i > 0 && !order->settled; i--) {
		const Entry *entry = entry_at(order, i - 1);
		if (entry->time <= time ||
		    order->waiting_bytes + cost_of(entry->record) > keep_bytes)
			order->settled = i;
		else
			order->waiting_bytes += cost_of(entry->record);
	}
}

void perf_order_add(PerfOrder *order, PerfRecord *record, uint64_t time)
{
	Entry entry = { time, record };
	g_array_append_val(order->entries, entry);
	order->newest = MAX(order->newest, time);
	order->waiting_bytes += cost_of(record);
	if (order->waiting_bytes > order->max_bytes)
		settle(order, 0, order->max_bytes / 2);
}

void perf_order_end_round(PerfOrder *order)
{
	settle(order, order->newest_at_mark, order->max_bytes);
	order->newest_at_mark = order->newest;
}

void perf_order_end_input(PerfOrder *order)
{
	settle(order, UINT64_MAX, 0);
}

PerfRecord *perf_order_take(PerfOrder *order)
{
	return order->taken < order->settled ? entry_at(order, order->taken++)->record : NULL;
}
