/* A perf.data, from a file or a pipe, as the kernel's records in order of time. */
#pragma once

#include "tools/formats/import/perf_header.h"

typedef struct PerfData PerfData;

/* Reads as far as the first sample, so that all events are known. The file stays the caller's. */
PerfData *perf_data_open(FILE *file, GError **error);
void perf_data_free(PerfData *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfData, perf_data_free)

/* Once the data is open, only the header's build-ids may still change. */
const PerfHeader *perf_data_header(const PerfData *data);
/* The time of the first sample written, which is among the oldest; 0 when samples have no times. */
uint64_t perf_data_first_time(const PerfData *data);

/* Valid until the next call. NULL at the end, or with `error` set. */
const PerfRecord *perf_data_next(PerfData *data, const PerfEvent **event, GError **error);
uint64_t perf_data_bytes_read(const PerfData *data);
