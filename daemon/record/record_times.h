/*
 * The times in records that have the MERGED_SAMPLE_FIELDS. In a time namespace, our CLOCK_MONOTONIC
 * is not the one that the kernel stamps them with. They are moved to ours as they come in, so
 * nothing else need know.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

/* Our clock less the kernel's, in ns. */
int64_t time_offset_read(void);

uint64_t record_time(const struct perf_event_header *record);
void record_move_times(struct perf_event_header *record, int64_t offset);
