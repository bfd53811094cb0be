/* The result of `tally compare`, and the loop that runs pairs until there is one. */
#pragma once

#include "tools/control/compare/pairs.h"
#include "tools/views/compare/verdict.h"

typedef struct {
	/* 0 means to go on until the interval is tight, or `time_limit` has passed. */
	unsigned pair_count;
	uint64_t time_limit; /* ns */
	double limit;	     /* of --fail-above, in percent; NAN without it */
} PairPlan;

typedef enum {
	STOPPED_AT_COUNT,
	STOPPED_WHEN_TIGHT,
	STOPPED_AT_TIME_LIMIT,
} StopReason;

typedef struct {
	PairPlan plan;
	SideResult sides[SIDE_COUNT];
	unsigned pair_count;
	StopReason stopped;
	ConfidenceInterval cpu, wall;
} Outcome;

/* Runs the two shell `lines`, shows progress, and keeps both recordings. */
bool outcome_measure(Outcome *outcome, const Command *command, Settings *settings,
		     char *const *lines, PairPlan plan, GError **error);
void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* "+5.1% (+3.9% to +6.3%)", to be freed. */
char *interval_text(ConfidenceInterval interval);
