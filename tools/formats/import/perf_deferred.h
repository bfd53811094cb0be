/*
 * Joins samples with their user callers. With `--call-graph fp,defer`, a sample's callchain ends in
 * a cookie, and the callers follow in a record of their own when the thread leaves the kernel.
 */
#pragma once

#include "tools/formats/import/perf_header.h"

typedef struct PerfDeferred PerfDeferred;
typedef void PerfRecordSink(void *data, const PerfEvent *event, const PerfRecord *record);

PerfDeferred *perf_deferred_new(PerfRecordSink *sink, void *data);
void perf_deferred_free(PerfDeferred *deferred);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfDeferred, perf_deferred_free)

/* Give it records in time order. A deferred sample is passed on once its callers are known. */
void perf_deferred_add(PerfDeferred *deferred, const PerfEvent *event, const PerfRecord *record);

/* Passes on the samples that still wait. Gives how many in all never got their callers. */
uint64_t perf_deferred_finish(PerfDeferred *deferred);
