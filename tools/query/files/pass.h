/* One reading of a plan's files into a profile, on as many threads as memory allows. */
#pragma once

#include "libsample/store/history/plan.h"
#include "tools/profile/shared_debug.h"
#include "tools/query/query.h"
#include "tools/query/uncertainty.h"

/* Blocked time needs stacks where the rest may not, so it can have a pass and a plan of its own. */
typedef enum {
	TAKE_WORK = 1 << 0,
	TAKE_WAITS = 1 << 1,
	TAKE_ALL = TAKE_WORK | TAKE_WAITS,
} CounterKinds;

typedef struct {
	const Selection *selection;
	SharedDebug *debug;
	const ReadPlan *plan;
	CounterKinds take;	 /* the pass that has TAKE_WORK also reads the facts of runs */
	double samples_per_draw; /* above 1, rows are subsampled; else all are kept */
} Pass;

/* What to load of a file with these counters. */
ReadDetail pass_read_detail(const Pass *pass, Detail wanted, const Header *header);

/* `profile` comes from survey_plan(). It may fail with QUERY_ERROR_TOO_LARGE. */
bool pass_run(const Pass *pass, Profile *profile, Uncertainty *uncertainty,
	      const ProgressCallback *on_progress, GError **error);
