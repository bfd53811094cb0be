#include "tools/control/record/recorded_runs.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/proc_files.h"
#include "daemon/event_text.h"
#include "libsample/image/private_cache.h"
#include "tools/control/record/preload.h"
#include "tools/query/selection.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
	NICE_STEPS_AHEAD = 10
};

bool recorded_runs_init(RecordedRuns *runs, const Recording *recording, GError **error)
{
	*runs = (RecordedRuns){ .recording = recording };
	if (!recording->argv[0])
		return true;
	if (recording->settings->alloc && !(runs->pacer = preload_prepare(recording->user, error)))
		return false;
	TallyError cause;
	TallyLaunchOptions options = { sizeof options, recording->argv, recording->user,
				       recording->stdio };
	runs->launch = runs->watch.launch = tally_launch_new(&options, &cause);
	return runs->launch || events_error_set(error, &cause);
}

void recorded_runs_clear(RecordedRuns *runs)
{
	g_clear_pointer(&runs->session, session_close);
	g_clear_pointer(&runs->launch, tally_launch_free);
	g_clear_pointer(&runs->pacer, pacer_free);
	record_summary_clear(&runs->summary);
}

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * 1000;
}

/* Adds the processes' CPU times to `times`. False when one of the processes is gone. */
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

/* A server's workers are often its children, which -p of the server does not take in. */
static void warn_of_earlier_children(const RecordedRuns *runs)
{
	const GArray *pids = runs->recording->settings->pids;
	if (!pids->len || runs->recording->quiet || runs->summary.runs)
		return;
	g_autoptr(GArray) all = proc_list_ids("/proc");
	unsigned count = 0;
	for (guint i = 0; i < all->len; i++) {
		uint32_t pid = g_array_index(all, uint32_t, i);
		ProcStat stat;
		count += pid != (uint32_t)getpid() && !id_passes(pids, pid) &&
			 proc_stat_read("/proc", pid, "stat", &stat) && stat.state != 'Z' &&
			 id_passes(pids, stat.parent_pid);
	}
	if (count)
		command_note(runs->recording->command,
			     "%u %s running already, and will not be sampled\n"
			     "Name each with -p, or record the service with --cgroup.",
			     count, count == 1 ? "child is" : "children are");
}

static Recorder *start_recorder(RecordedRuns *runs, GError **error)
{
	const Recording *recording = runs->recording;
	const Settings *settings = recording->settings;
	g_autofree char *cache = private_cache_directory();
	g_autofree char *name = !runs->launch	  ? NULL
				: recording->name ? g_strdup(recording->name)
				: settings->keep_arguments
					? g_strjoinv(" ", (char **)recording->argv)
					: g_path_get_basename(recording->argv[0]);
	RecorderOptions options = { .settings = settings,
				    .command = runs->launch ? tally_launch_pid(runs->launch) : 0,
				    .command_name = name,
				    .cache = cache,
				    .pacer = runs->pacer,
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

static bool release_command(RecordedRuns *runs, GError **error)
{
	TallyError cause;
	runs->running = tally_launch_release(runs->launch, &cause);
	if (runs->running)
		return true;
	runs->status = tally_launch_wait(runs->launch, NULL);
	return events_error_set(error, &cause);
}

static void reap_command(RecordedRuns *runs, RunTimes *times)
{
	struct rusage usage;
	runs->status = tally_launch_wait(runs->launch, &usage);
	runs->running = false;
	if (times) {
		times->user = nanoseconds(usage.ru_utime);
		times->system = nanoseconds(usage.ru_stime);
		times->waits = (uint64_t)usage.ru_nvcsw;
	}
}

static RunTimes sample_until_over(RecordedRuns *runs, Recorder *recorder, uint64_t start)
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

static bool close_run(RecordedRuns *runs, Recorder *recorder, const RunTimes *times, GError **error)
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
	record_summary_add_run(&runs->summary, recorder, &totals, times);
	if (exited && times->followed && !settings->pids->len)
		record_summary_note_children(&runs->summary, recorder);
	return true;
}

static bool record_held(RecordedRuns *runs, GError **error)
{
	const Recording *recording = runs->recording;
	warn_of_earlier_children(runs);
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
	if (runs->summary.runs == 0 && runs->replaces && !session_retire(runs->session, error))
		return false;

	runs->status = 0;
	runs->times = sample_until_over(runs, recorder, start);
	if (close_run(runs, recorder, &runs->times, error))
		return true;
	runs->status = TALLY_EXIT_FAILED;
	return false;
}

bool recorded_runs_record_one(RecordedRuns *runs, GError **error)
{
	runs->status = TALLY_EXIT_FAILED;
	TallyError cause;
	if (runs->launch && !tally_launch_hold(runs->launch, &cause))
		return events_error_set(error, &cause);
	/*
	 * While we wait for a CPU behind the work that we sample, rings fill and new code goes
	 * unnamed. So raise our priority, which works only with privilege. The command has been
	 * forked already, so it keeps the user's priority.
	 */
	int nice = getpriority(PRIO_PROCESS, 0);
	setpriority(PRIO_PROCESS, 0, nice - NICE_STEPS_AHEAD);
	bool recorded = record_held(runs, error);
	setpriority(PRIO_PROCESS, 0, nice);
	return recorded;
}

bool recorded_runs_run_unsampled(RecordedRuns *runs, GError **error)
{
	TallyError cause;
	if (!tally_launch_hold(runs->launch, &cause))
		return events_error_set(error, &cause);
	if (!release_command(runs, error))
		return false;
	recorded_runs_await_command(runs);
	return true;
}

void recorded_runs_await_command(RecordedRuns *runs)
{
	if (runs->watch.signals_for_us <= 1 &&
	    watch_until_over(&runs->watch, NULL, NULL, UINT64_MAX) == WATCH_EXITED)
		reap_command(runs, &runs->times);
	else
		runs->status = 128 + runs->watch.signal;
}
