/* The open counters and rings of a plan. */
#pragma once

#include "daemon/record/plan.h"
#include "daemon/record/sample_filter.h"

/* The `part` of the counters that BPF programs write to, which serve all parts of the scope. */
#define OUTPUT_PART SIZE_MAX

/* A planned counter, on one part of the scope. */
typedef struct {
	const PlannedCounter *planned;
	size_t part;
	TallyCounterSet *set;
	SampleFilter *filter; /* may be NULL */
} OpenCounter;

typedef struct Counters Counters;

/*
 * `plan` must outlive them. On failure `failed` is the counter that would not open, or NULL if it
 * was a ring.
 */
Counters *counters_open(const Plan *plan, const Scope *scope, const PlannedCounter **failed,
			TallyError *error);
void counters_close(Counters *counters);

/* NULL past the last. */
const OpenCounter *counters_get(const Counters *counters, size_t index);

/* Enables all counters except those that a command's exec enables. */
bool counters_enable(Counters *counters, TallyError *error);
void counters_disable(Counters *counters);

/* Opens one part's counters anew on these CPUs: they have come online, or its cgroup is new. */
bool counters_reopen(Counters *counters, size_t part, const TallyCpus *cpus, TallyError *error);
