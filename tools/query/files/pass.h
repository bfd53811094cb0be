/* One reading of a plan's files into a profile, on as many threads as memory allows. */
#pragma once

#include "libsample/store/history/plan.h"
#include "tools/profile/shared_debug.h"
#include "tools/query/files/spread.h"
#include "tools/query/query.h"

/* Blocked time needs stacks where the rest may not, so it can have a pass and a plan of its own. */
typedef enum {
	TAKE_WORK = 1 << 0,
	TAKE_WAITS = 1 << 1,
	TAKE_ALL = TAKE_WORK | TAKE_WAITS,
} Take;

typedef struct {
	const Selection *selection;
	SharedDebug *debug;
	const Plan *plan;
	Take take;	  /* the pass that takes work also takes what files say of their runs */
	bool has_runtime; /* any file may have frames of a language's runtime */
	double thinning;  /* the step for row_thin(); 0 keeps every row */
} Pass;

/* What to load of a file with these counters. */
ReadDetail pass_read_detail(const Pass *pass, Detail wanted, const Header *header);

/*
 * `profile` comes from survey_plan(). Besides the errors of files, it fails with
 * QUERY_ERROR_TOO_LARGE, and with PASS_ERROR_RUNTIME when the plan does not serve and `has_runtime`
 * is needed.
 */
bool pass_run(const Pass *pass, Profile *profile, Spread *spread, const Watcher *watcher,
	      GError **error);

#define PASS_ERROR pass_error_quark()
GQuark pass_error_quark(void);

enum {
	PASS_ERROR_RUNTIME
};
