#include "daemon/record/record_times.h"

#include "daemon/collect/clock.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Positions in 64-bit words, of which the header is the first. */
enum {
	SAMPLE_TIME = 4,
	TASK_TIME = 3,
	STAMP_TIME_FROM_END = 3,
	SHORTEST_RECORD = 5,
};

int64_t time_offset_read(void)
{
	/* The file is of the namespace for children, which older kernels do not enter on exec. */
	g_autofree char *own = g_file_read_link("/proc/self/ns/time", NULL);
	g_autofree char *next = g_file_read_link("/proc/self/ns/time_for_children", NULL);
	g_autofree char *path = g_strcmp0(own, next) == 0
					? g_strdup("/proc/self/timens_offsets")
					: g_strdup_printf("/proc/%d/timens_offsets", getppid());
	g_autofree char *text = NULL;
	int64_t seconds, nanoseconds;
	if (!g_file_get_contents(path, &text, NULL, NULL) ||
	    sscanf(text, "monotonic %" SCNd64 " %" SCNd64, &seconds, &nanoseconds) != 2)
		return 0;
	return seconds * (int64_t)SECOND + nanoseconds;
}

/* The index of the word with the record's time, or 0 if the record is too short to have one. */
static size_t time_position(const struct perf_event_header *record)
{
	size_t count = record->size / sizeof(uint64_t);
	if (count < SHORTEST_RECORD)
		return 0;
	return record->type == PERF_RECORD_SAMPLE ? SAMPLE_TIME : count - STAMP_TIME_FROM_END;
}

uint64_t record_time(const struct perf_event_header *record)
{
	size_t position = time_position(record);
	return position ? ((const uint64_t *)record)[position] : 0;
}

void record_move_times(struct perf_event_header *record, int64_t offset)
{
	uint64_t *words = (uint64_t *)record;
	if (!time_position(record))
		return;
	words[time_position(record)] += (uint64_t)offset;
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		words[TASK_TIME] += (uint64_t)offset;
}
