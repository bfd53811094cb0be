#include "tools/control/record/recording.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/proc_files.h"
#include "daemon/event_text.h"
#include "tools/cli/end_signals.h"
#include "tools/control/record/summary.h"
#include "tools/control/record/watch.h"

#include <unistd.h>

typedef struct {
	const Recording *recording;
	TallyLaunch *launch; /* NULL when there is no command */
	Watch watch;
	Session *session; /* opened once there are counters */
	Summary summary;
	bool running; /* the command has been released, and not waited for */
	int status;
} Runs;

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * 1000;
}

/* False when one of them is gone. */
static bool read_cpu_times(const GArray *pids, RunTimes *times)
{
	for (guint i = 0; i < pids->len; i++) {
		ProcStat stat;
		if (!proc_stat_read("/proc", g_array_index(pids, pid_t, i), "stat", &stat))
			return false;
		times->user += stat.user_time;
		times->system += stat.system_time;
	}
	return true;
}

static Recorder *start_recorder(Runs *runs, GError **error)
{
	const Recording *recording = runs->recording;
	const Settings *settings = recording->settings;
	g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "tally", NULL);
	g_autofree char *name = !runs->launch ? NULL
				: settings->keep_arguments
					? g_strjoinv(" ", (char **)recording->argv)
					: g_path_get_basename(recording->argv[0]);
	RecorderOptions options = { .settings = settings,
				    .command = runs->launch ? tally_launch_pid(runs->launch) : 0,
				    .command_name = name,
				    .cache = cache,
				    .gaps = &runs->summary.gaps };
	g_autoptr(Recorder) recorder = recorder_open(&options, error);
	if (!recorder)
		return NULL;
	if (!runs->session &&
	    !(runs->session = session_open(settings->directory, SESSION_PRIVATE, error)))
		return NULL;
	session_set_retention(runs->session, (Retention){ settings->max_size, settings->max_age });
	return recorder_start(recorder, runs->session, error) ? g_steal_pointer(&recorder) : NULL;
}

static bool release_command(Runs *runs, GError **error)
{
	TallyError cause;
	runs->running = tally_launch_release(runs->launch, &cause);
	if (runs->running)
		return true;
	runs->status = tally_launch_wait(runs->launch, NULL);
	return events_error_set(error, &cause);
}

static void reap_command(Runs *runs, RunTimes *times)
{
	struct rusage usage;
	runs->status = tally_launch_wait(runs->launch, &usage);
	runs->running = false;
	if (times) {
		times->user = nanoseconds(usage.ru_utime);
		times->system = nanoseconds(usage.ru_stime);
	}
}

static RunTimes sample_until_over(Runs *runs, Recorder *recorder, uint64_t start)
{
	const Settings *settings = runs->recording->settings;
	bool whole_cpus = settings->all || settings->cgroups->len;
	RunTimes before = { 0 }, times = { .followed = !whole_cpus };
	read_cpu_times(settings->pids, &before);
	if (!runs->launch && !settings->duration && !runs->recording->quiet &&
	    isatty(STDERR_FILENO))
		command_note(runs->recording->command, "sampling; Ctrl-C stops");

	WatchEnd end =
		watch_until_over(&runs->watch, recorder, settings->pids,
				 settings->duration ? start + settings->duration : UINT64_MAX);
	times.elapsed = clock_now() - start;
	if (read_cpu_times(settings->pids, &times)) {
		times.user -= MIN(times.user, before.user);
		times.system -= MIN(times.system, before.system);
	} else {
		times.user = times.system = 0;
	}
	if (runs->launch && end == WATCH_EXITED)
		reap_command(runs, whole_cpus || settings->pids->len ? NULL : &times);
	return times;
}

static bool close_run(Runs *runs, Recorder *recorder, const RunTimes *times, GError **error)
{
	const Settings *settings = runs->recording->settings;
	bool exited = runs->launch && !runs->running;
	Writer *writer = recorder_stop(recorder);
	if (times->followed)
		writer_set_number(writer, FACT_WALL_TIME, (int64_t)times->elapsed);
	if (times->user || times->system) {
		writer_set_number(writer, FACT_USER_TIME, (int64_t)times->user);
		writer_set_number(writer, FACT_SYSTEM_TIME, (int64_t)times->system);
	}
	if (exited)
		writer_set_number(writer, FACT_EXIT_STATUS, runs->status);
	if (!writer_close(writer, false, error))
		return false;
	WriterTotals totals = writer_totals(writer);
	summary_add_run(&runs->summary, recorder, &totals, times);
	if (exited && times->followed && !settings->pids->len)
		summary_note_children(&runs->summary, recorder);
	return true;
}

static bool record_run(Runs *runs, GError **error)
{
	const Recording *recording = runs->recording;
	runs->status = TALLY_EXIT_FAILED;
	TallyError cause;
	if (runs->launch && !tally_launch_hold(runs->launch, &cause))
		return events_error_set(error, &cause);
	g_autoptr(Recorder) recorder = start_recorder(runs, error);
	if (!recorder && recording->best_effort && runs->launch) {
		command_note(recording->command, "%s\nRunning the command without a profile.",
			     (*error)->message);
		g_clear_error(error);
		return release_command(runs, error);
	}
	uint64_t start = clock_now();
	if (!recorder || (runs->launch && !release_command(runs, error)))
		return false;
	if (runs->summary.runs == 0 && !recording->settings->append &&
	    !session_retire(runs->session, error))
		return false;

	runs->status = 0;
	RunTimes times = sample_until_over(runs, recorder, start);
	if (close_run(runs, recorder, &times, error))
		return true;
	runs->status = TALLY_EXIT_FAILED;
	return false;
}

/* For one that outlives its sampling. */
static void await_command(Runs *runs)
{
	bool gave_up = runs->watch.signals_for_us > 1;
	if (!gave_up && runs->summary.runs && !runs->recording->quiet)
		command_note(runs->recording->command, "sampling is over; waiting for the command");
	if (!gave_up && watch_until_over(&runs->watch, NULL, NULL, UINT64_MAX) == WATCH_EXITED)
		reap_command(runs, NULL);
	else
		runs->status = 128 + runs->watch.signal;
}

static void record_runs(Runs *runs)
{
	const Recording *recording = runs->recording;
	g_autoptr(GError) error = NULL;
	while (record_run(runs, &error) && runs->summary.runs < recording->repeat &&
	       runs->status == 0 && !runs->running && !runs->watch.signal)
		;
	g_clear_pointer(&runs->session, session_close);
	if (runs->summary.runs && !recording->quiet)
		summary_print(&runs->summary, recording);
	if (error)
		command_finish(recording->command, error);
	if (runs->running) {
		await_command(runs);
		if (error)
			runs->status = TALLY_EXIT_FAILED;
	}
}

int recording_run(const Recording *recording)
{
	g_autoptr(TallyLaunch) launch = NULL;
	if (recording->argv[0]) {
		TallyError cause;
		TallyLaunchOptions options = { sizeof options, recording->argv, recording->user };
		if (!(launch = tally_launch_new(&options, &cause))) {
			command_note(recording->command, "%s", cause.message);
			return TALLY_EXIT_FAILED;
		}
	}
	Runs runs = { .recording = recording,
		      .launch = launch,
		      .watch = { .signals = end_signals_take(), .launch = launch } };
	record_runs(&runs);
	summary_clear(&runs.summary);
	return runs.status;
}
