/*
 * Puts a perf.data's records in time order. perf writes each CPU's ring in turn, and marks the end
 * of each such round: nothing after a mark is older than what came before the mark before it.
 */
#pragma once

#include "tools/formats/import/perf_stream.h"

typedef struct PerfOrder PerfOrder;

/* Past `max_bytes` of waiting records, the older half is let go without waiting for a mark. */
PerfOrder *perf_order_new(size_t max_bytes);
void perf_order_free(PerfOrder *order);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfOrder, perf_order_free)

/* Owns `record` from now on. Records of one time keep their order. */
void perf_order_add(PerfOrder *order, PerfRecord *record, uint64_t time);
void perf_order_end_round(PerfOrder *order);
void perf_order_end_input(PerfOrder *order);

/* The oldest record whose place is settled, for the caller to free; NULL if there is none yet. */
PerfRecord *perf_order_take(PerfOrder *order);
