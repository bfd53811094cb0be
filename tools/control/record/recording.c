#include "tools/control/record/recording.h"

#include "tools/cli/end_signals.h"
#include "tools/control/record/recorded_runs.h"
#include "tools/control/record/sampled_builds.h"

static void record_runs(RecordedRuns *runs)
{
	const Recording *recording = runs->recording;
	const Settings *settings = recording->settings;
	int64_t start = clock_pair_now().wall;
	g_autoptr(GError) error = NULL;
	while (recorded_runs_record_one(runs, &error) && runs->summary.runs < recording->repeat &&
	       runs->status == 0 && !runs->running && !runs->watch.signal)
		;
	g_clear_pointer(&runs->session, session_close);
	if (runs->summary.runs && !settings->all && !settings->cgroups->len)
		sampled_builds_keep(recording->command, settings->directory, start);
	if (runs->summary.runs && !recording->quiet)
		record_summary_print(&runs->summary, recording);
	if (error)
		command_finish(recording->command, error);
	if (!runs->running)
		return;

	if (runs->watch.signals_for_us <= 1 && runs->summary.runs && !recording->quiet)
		command_note(recording->command, "sampling is over; waiting for the command");
	recorded_runs_await_command(runs);
	if (error)
		runs->status = TALLY_EXIT_FAILED;
}

int recording_run(const Recording *recording)
{
	g_autoptr(GError) error = NULL;
	g_auto(RecordedRuns) runs = { 0 };
	if (!recorded_runs_init(&runs, recording, &error)) {
		command_note(recording->command, "%s", error->message);
		return TALLY_EXIT_FAILED;
	}
	runs.watch.signals = end_signals_take();
	runs.replaces = !recording->settings->append;
	record_runs(&runs);
	return runs.status;
}
