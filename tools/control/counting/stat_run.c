#include "tools/control/counting/stat_run.h"

#include "libevents/access.h"
#include "tools/cli/end_signals.h"
#include "tools/control/counting/meters.h"
#include "tools/control/counting/stat_output.h"
#include "tools/control/counting/threads.h"

#include <poll.h>

/* How often, in ns, to look for the exit of what we attached to, and for new CPUs. */
#define CHECK_PERIOD UINT64_C(100000000)

typedef struct {
	const StatOptions *options;
	const Command *command;
	TallyLaunch *launch; /* NULL without a command */
	StatOutput *output;
	Counts *counts;
	int signals;
	bool interrupted;
	int status;
	uint64_t start, last_read; /* of the current run, in ns */
} Run;

static void run_clear(Run *run)
{
	tally_launch_free(run->launch);
	g_clear_pointer(&run->output, stat_output_free);
	counts_free(run->counts);
	if (run->signals >= 0)
		close(run->signals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static uint64_t now(void)
{
	return g_get_monotonic_time() * 1000;
}

/* The command decides whether a signal ends it, and with it the run. */
static void take_signal(Run *run)
{
	struct signalfd_siginfo info;
	run->interrupted = true;
	if (read(run->signals, &info, sizeof info) > 0 && run->launch &&
	    end_signal_is_for_us(&info))
		kill(tally_launch_pid(run->launch), (int)info.ssi_signo);
}

static bool any_alive(const GArray *ids, bool (*is_alive)(pid_t))
{
	for (guint i = 0; i < ids->len; i++)
		if (is_alive(g_array_index(ids, pid_t, i)))
			return true;
	return false;
}

/* Waits until `deadline` at the most. False once the run is over. */
static bool goes_on(Run *run, uint64_t deadline)
{
	const StatOptions *options = run->options;
	struct pollfd watched[] = {
		{ .fd = run->signals, .events = POLLIN },
		{ .fd = run->launch ? tally_launch_fd(run->launch) : -1, .events = POLLIN },
	};
	uint64_t time = now(), left = deadline > time ? deadline - time : 0;
	if (!stat_counts_program(options))
		left = MIN(left, CHECK_PERIOD);
	struct timespec timeout = { (time_t)(left / 1000000000), (long)(left % 1000000000) };
	ppoll(watched, G_N_ELEMENTS(watched), &timeout, NULL);
	if (watched[0].revents)
		take_signal(run);
	if (run->launch)
		return !watched[1].revents;
	if (run->interrupted || (options->duration && now() >= run->start + options->duration))
		return false;
	return stat_counts_whole_cpus(options) || any_alive(options->pids, process_is_alive) ||
	       any_alive(options->tids, thread_is_alive);
}

static bool take_counts(Run *run, Meters *meters, GError **error)
{
	uint64_t time = now();
	spread_add(&run->counts->elapsed, (double)(time - run->last_read));
	run->last_read = time;
	if (!meters_read(meters, run->counts, error))
		return false;
	if (run->options->interval) {
		run->interrupted |= !stat_output_print(run->output, run->counts, time - run->start);
		counts_free(run->counts);
		run->counts = counts_new();
	}
	return true;
}

static bool watch(Run *run, Meters *meters, GError **error)
{
	const StatOptions *options = run->options;
	uint64_t end = options->duration ? run->start + options->duration : INT64_MAX;
	uint64_t tick = options->interval ? run->start + options->interval : INT64_MAX;
	while (goes_on(run, MIN(tick, end))) {
		if (!meters_follow_cpus(meters, error))
			return false;
		if (now() < tick)
			continue;
		if (!take_counts(run, meters, error))
			return false;
		tick += ((now() - tick) / options->interval + 1) * options->interval;
	}
	return true;
}

static double nanoseconds(struct timeval time)
{
	return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

static void await_command(Run *run)
{
	struct rusage usage = { 0 };
	run->status = tally_launch_wait(run->launch, &usage);
	if (!stat_counts_program(run->options))
		return;
	spread_add(&run->counts->user_time, nanoseconds(usage.ru_utime));
	spread_add(&run->counts->system_time, nanoseconds(usage.ru_stime));
}

static bool run_once(Run *run, bool is_first, GError **error)
{
	TallyError cause;
	run->status = TALLY_EXIT_FAILED;
	if (run->launch && !tally_launch_hold(run->launch, &cause))
		return events_error_set(error, &cause);
	pid_t program = stat_counts_program(run->options) ? tally_launch_pid(run->launch) : 0;
	g_autoptr(Meters) meters = meters_open(run->options, program, error);
	if (!meters)
		return false;
	for (guint i = 0; is_first && i < meters_notes(meters)->len; i++)
		command_note(run->command, "%s", (char *)meters_notes(meters)->pdata[i]);
	if (!meters_start(meters, error))
		return false;

	run->start = run->last_read = now();
	if (run->launch && !tally_launch_release(run->launch, &cause)) {
		run->status = tally_launch_wait(run->launch, NULL);
		return events_error_set(error, &cause);
	}
	bool watched = watch(run, meters, error);
	run->status = 0;
	if (run->launch)
		await_command(run);
	if (watched && take_counts(run, meters, error))
		return true;
	run->status = TALLY_EXIT_FAILED;
	return false;
}

static bool prepare(Run *run, GError **error)
{
	TallyError cause;
	const TallyLaunchOptions program = { .size = sizeof program,
					     .argv = run->options->program };
	if (program.argv[0] && !(run->launch = tally_launch_new(&program, &cause)))
		return events_error_set(error, &cause);
	tally_access_raise_descriptor_limit();
	if (!(run->output = stat_output_open(run->options, error)))
		return false;
	run->signals = end_signals_take();
	return true;
}

bool stat_run(const StatOptions *options, const Command *command, int *status, GError **error)
{
	g_auto(Run) run = {
		.options = options, .command = command, .counts = counts_new(), .signals = -1
	};
	*status = TALLY_EXIT_FAILED;
	if (!prepare(&run, error))
		return false;
	unsigned done = 0;
	while (done < options->runs && !run.status && !run.interrupted) {
		if (!run_once(&run, done++ == 0, error)) {
			*status = run.status;
			return false;
		}
	}
	if (done < options->runs)
		command_note(command, "stopped after run %u of %u", done, options->runs);
	if (!options->interval)
		stat_output_print(run.output, run.counts, 0);
	if (!stat_output_finish(run.output, error))
		return false;
	*status = run.status;
	return true;
}
