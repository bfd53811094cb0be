/* A perf.data's events as a session's counters. Events that take no samples get none. */
#pragma once

#include "daemon/collect/collector.h"
#include "tools/formats/import/import.h"
#include "tools/formats/import/perf_header.h"

typedef struct {
	RecordSource sources[PERF_MAX_EVENTS]; /* for each event */
	CounterInfo counters[PERF_MAX_EVENTS];
	size_t count;	      /* of counters */
	const char *unwinder; /* a value of FACT_UNWINDER */
	GStringChunk *names;
} PerfCounters;

/* Tells the import of events that are left out. */
PerfCounters *perf_counters_new(Import *import, const PerfHeader *header);
void perf_counters_free(PerfCounters *counters);
