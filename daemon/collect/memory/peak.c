#include "daemon/collect/memory/peak.h"

typedef struct {
	KeptSample *allocation;
	uint64_t count, weight;
} Part;

static void clear_part(void *part)
{
	kept_sample_unref(((Part *)part)->allocation);
}

Peak peak_make(void)
{
	Peak peak = { .removed = g_array_new(FALSE, FALSE, sizeof(Part)) };
	g_array_set_clear_func(peak.removed, clear_part);
	return peak;
}

void peak_clear(Peak *peak)
{
	g_array_unref(peak->removed);
}

uint64_t peak_add(Peak *peak, uint64_t weight, uint64_t time)
{
	peak->held += weight;
	if (peak->held <= peak->most)
		return peak->number + 1;
	peak->most = peak->held;
	peak->time = time;
	g_array_set_size(peak->removed, 0);
	return ++peak->number;
}

void peak_remove(Peak *peak, uint64_t number, KeptSample *allocation, KeptRow row)
{
	peak->held -= row.weight;
	if (number <= peak->number)
		g_array_append_vals(peak->removed,
				    &(Part){ kept_sample_ref(allocation), row.count, row.weight },
				    1);
}

void peak_write(const Peak *peak, uint32_t counter)
{
	for (guint i = 0; i < peak->removed->len; i++) {
		const Part *part = &g_array_index(peak->removed, Part, i);
		kept_sample_add_row(part->allocation,
				    (KeptRow){ peak->time, counter, part->count, part->weight });
	}
}
