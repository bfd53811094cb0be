#include "tools/control/record/watch.h"

#include "tools/cli/end_signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Whether to go on. The command decides whether a signal ends it, and with it the run. */
static bool take_signal(Watch *watch, Recorder *recorder)
{
	struct signalfd_siginfo info;
	if (read(watch->signals, &info, sizeof info) != sizeof info)
		return false;
	watch->signal = (int)info.ssi_signo;
	if (!watch->launch)
		return false;
	if (end_signal_is_for_us(&info)) {
		if (++watch->signals_for_us > 1)
			return false;
		kill(tally_launch_pid(watch->launch), watch->signal);
	}
	if (recorder)
		recorder_flush(recorder, false, NULL, NULL);
	return true;
}

/* The index of a readable descriptor, or -1 at the deadline. */
static int wait_for(Recorder *recorder, const int fds[2], uint64_t deadline)
{
	if (recorder)
		return recorder_run(recorder, fds, 2, deadline);
	struct pollfd polls[] = { { fds[0], POLLIN, 0 }, { fds[1], POLLIN, 0 } };
	TEMP_FAILURE_RETRY(poll(polls, 2, -1));
	return polls[0].revents ? 0 : 1;
}

static WatchEnd watch_process(Watch *watch, Recorder *recorder, int pidfd, uint64_t deadline)
{
	int ready;
	while ((ready = wait_for(recorder, (int[]){ pidfd, watch->signals }, deadline)) == 1)
		if (!take_signal(watch, recorder))
			return WATCH_INTERRUPTED;
	return ready == 0 ? WATCH_EXITED : WATCH_TIME_UP;
}

WatchEnd watch_until_over(Watch *watch, Recorder *recorder, const GArray *pids, uint64_t deadline)
{
	if (watch->launch || pids->len == 0)
		return watch_process(watch, recorder,
				     watch->launch ? tally_launch_fd(watch->launch) : -1, deadline);

	WatchEnd end = WATCH_EXITED;
	for (guint i = 0; i < pids->len && end == WATCH_EXITED; i++) {
		int pidfd = (int)syscall(SYS_pidfd_open, g_array_index(pids, pid_t, i), 0);
		if (pidfd >= 0 || errno != ESRCH)
			end = watch_process(watch, recorder, pidfd, deadline);
		if (pidfd >= 0)
			close(pidfd);
	}
	return end;
}
