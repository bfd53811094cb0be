/* Runs of one command, or a watch over what already runs, recorded into one session. */
#pragma once

#include "tools/control/record/summary.h"
#include "tools/control/record/watch.h"

typedef struct {
	const Recording *recording;
	TallyLaunch *launch; /* NULL when there is no command */
	Pacer *pacer;	     /* NULL without --alloc */
	Watch watch;	     /* the caller sets its `signals`, after recorded_runs_init() */
	Session *session;    /* unless the caller sets it, opened once there are counters */
	bool replaces;	     /* what the session holds is retired once the first run has started */
	RecordSummary summary;
	bool running;	/* the command has been released, and not waited for */
	int status;	/* of the last run, as a shell gives it */
	RunTimes times; /* of the last run */
} RecordedRuns;

/* `recording` must outlive it. The command will get the signal mask that is in force now. */
bool recorded_runs_init(RecordedRuns *runs, const Recording *recording, GError **error);
void recorded_runs_clear(RecordedRuns *runs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordedRuns, recorded_runs_clear)

/* A command that exits with a failure is no error. It may outlive its sampling: see `running`. */
bool recorded_runs_record_one(RecordedRuns *runs, GError **error);
bool recorded_runs_run_unsampled(RecordedRuns *runs, GError **error);

/* Waits for a command that is still running, unless a second signal says not to. */
void recorded_runs_await_command(RecordedRuns *runs);
