/* The open counters and rings of a plan. */
#pragma once

#include "daemon/record/plan.h"

typedef struct Counters Counters;

/*
 * `plan` must outlive them. On failure `culprit` is the counter that would not open, or NULL if it
 * was a ring.
 */
Counters *counters_open(const Plan *plan, const Scope *scope, const PlannedCounter **culprit,
			TallyError *error);
void counters_close(Counters *counters);

bool counters_enable(Counters *counters, TallyError *error);
void counters_disable(Counters *counters);

/* Opens counters on CPUs that have come online. */
bool counters_follow(Counters *counters, const TallyCpus *arrived, TallyError *error);

/* Each polls as readable when some ring of its kind should be drained. */
int counters_side_band_fd(const Counters *counters);
int counters_samples_fd(const Counters *counters);

/* Feeds the collector all records older than `time`, in order. */
void counters_drain(Counters *counters, Collector *collector, uint64_t time);

/* The kernel tells of a loss only with the next record that fits. This asks it now. */
void counters_report_losses(Counters *counters, Collector *collector, uint64_t time);
