#include "daemon/collect/memory/file_ranges.h"

#include "daemon/collect/proc_files.h"

/* They are in order, and no two touch. */
typedef struct {
	uint64_t start, end;
} Range;

FileRanges *file_ranges_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(Range));
}

static guint first_ending_from(const FileRanges *ranges, uint64_t address)
{
	guint low = 0;
	for (guint high = ranges->len; low < high;) {
		guint middle = low + (high - low) / 2;
		if (g_array_index(ranges, Range, middle).end < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void file_ranges_map(FileRanges *ranges, const MapRecord *map)
{
	guint first = first_ending_from(ranges, map->start), past = first;
	Range whole = { map->start, map->end };
	for (; past < ranges->len && g_array_index(ranges, Range, past).start <= map->end; past++) {
		whole.start = MIN(whole.start, g_array_index(ranges, Range, past).start);
		whole.end = MAX(whole.end, g_array_index(ranges, Range, past).end);
	}
	g_array_remove_range(ranges, first, past - first);
	if (!map_is_anonymous(map)) {
		g_array_insert_val(ranges, first, whole);
		return;
	}
	if (map->end < whole.end)
		g_array_insert_vals(ranges, first, &(Range){ map->end, whole.end }, 1);
	if (whole.start < map->start)
		g_array_insert_vals(ranges, first, &(Range){ whole.start, map->start }, 1);
}

bool file_ranges_hold(const FileRanges *ranges, uint64_t address)
{
	guint index = first_ending_from(ranges, address + 1);
	return index < ranges->len && g_array_index(ranges, Range, index).start <= address;
}

FileRanges *file_ranges_read(const char *procfs, uint32_t tid)
{
	g_autofree char *text = proc_file_read(procfs, tid, "maps");
	if (!text || !*text)
		return NULL;
	FileRanges *ranges = file_ranges_new();
	MapRecord map;
	for (char *rest = text; proc_maps_next(&rest, &map);)
		file_ranges_map(ranges, &map);
	return ranges;
}
