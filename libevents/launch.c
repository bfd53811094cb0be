#include "libevents/launch.h"

#include "libevents/internal/account.h"
#include "libevents/internal/failure.h"
#include "libevents/internal/sized.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct TallyLaunch {
	char *const *argv;
	const int *stdio;
	Account *account;
	sigset_t blocked, ignored;
	struct rlimit descriptors;
	pid_t pid;
	int pidfd;
	int gate; /* a socket to the held child, which its exec closes; -1 once it is released */
};

/* What the child sends back when it cannot start the command. */
typedef struct {
	int status;
	int number;
} StartFailure;

TallyLaunch *tally_launch_new(const TallyLaunchOptions *given, TallyError *error)
{
	TallyLaunchOptions options;
	if (!sized_read(&options, sizeof options, given, error))
		return NULL;
	if (!options.argv || !options.argv[0]) {
		fail_invalid(error, "there is no command to run");
		return NULL;
	}
	TallyLaunch *launch = malloc(sizeof *launch);
	if (!launch) {
		fail_memory(error);
		return NULL;
	}
	*launch = (TallyLaunch){
		.argv = options.argv, .stdio = options.stdio, .pidfd = -1, .gate = -1
	};
	if (options.user && !(launch->account = account_find(options.user, error))) {
		free(launch);
		return NULL;
	}
	getrlimit(RLIMIT_NOFILE, &launch->descriptors);
	pthread_sigmask(SIG_SETMASK, NULL, &launch->blocked);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			sigaddset(&launch->ignored, number);
	}
	return launch;
}

static void close_once(int *descriptor)
{
	if (*descriptor >= 0)
		close(*descriptor);
	*descriptor = -1;
}

void tally_launch_free(TallyLaunch *launch)
{
	if (!launch)
		return;
	if (launch->gate >= 0)
		tally_launch_wait(launch, NULL);
	close_once(&launch->pidfd);
	account_free(launch->account);
	free(launch);
}

/* All signals are blocked on entry, so that none of the parent's handlers runs here. */
static _Noreturn void run_child(const TallyLaunch *launch, int gate)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, sigismember(&launch->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
	char go;
	if (read(gate, &go, 1) != 1)
		_exit(TALLY_EXIT_FAILED);

	StartFailure failure = { .status = TALLY_EXIT_FAILED };
	for (int fd = 0; launch->stdio && fd <= STDERR_FILENO; fd++)
		dup2(launch->stdio[fd], fd);
	setrlimit(RLIMIT_NOFILE, &launch->descriptors);
	if (!launch->account || account_enter(launch->account)) {
		sigprocmask(SIG_SETMASK, &launch->blocked, NULL);
		execvpe(launch->argv[0], launch->argv,
			launch->account ? account_environment(launch->account) : environ);
		failure.status = errno == ENOENT ? TALLY_EXIT_NOT_FOUND : TALLY_EXIT_NOT_RUNNABLE;
	}
	failure.number = errno;
	send(gate, &failure, sizeof failure, MSG_NOSIGNAL);
	_exit(failure.status);
}

bool tally_launch_hold(TallyLaunch *launch, TallyError *error)
{
	close_once(&launch->pidfd);
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(error, "cannot start %s", launch->argv[0]);
	/* While SIGCHLD is ignored, the kernel throws exit statuses away. */
	struct sigaction action;
	if (sigaction(SIGCHLD, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
		signal(SIGCHLD, SIG_DFL);

	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	launch->pid = fork();
	if (launch->pid == 0) {
		close(ends[0]);
		run_child(launch, ends[1]);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(ends[1]);
	launch->gate = ends[0];
	if (launch->pid > 0)
		launch->pidfd = (int)syscall(SYS_pidfd_open, launch->pid, 0);
	if (launch->pidfd >= 0)
		return true;
	fail_errno(error, "cannot start %s", launch->argv[0]);
	tally_launch_wait(launch, NULL);
	return false;
}

pid_t tally_launch_pid(const TallyLaunch *launch)
{
	return launch->pid;
}

int tally_launch_fd(const TallyLaunch *launch)
{
	return launch->pidfd;
}

bool tally_launch_release(TallyLaunch *launch, TallyError *error)
{
	const char *program = launch->argv[0];
	if (send(launch->gate, "", 1, MSG_NOSIGNAL) != 1)
		return fail_errno(error, "cannot start %s", program);
	StartFailure failure;
	ssize_t size = TEMP_FAILURE_RETRY(read(launch->gate, &failure, sizeof failure));
	close_once(&launch->gate);
	if (size != sizeof failure)
		return true;

	errno = failure.number;
	if (failure.status == TALLY_EXIT_FAILED)
		return fail_errno(error, "cannot run %s as another user", program);
	if (failure.status == TALLY_EXIT_NOT_FOUND && !strchr(program, '/'))
		return fail_as(error, TALLY_ERROR_SYSTEM, ENOENT,
			       "cannot run %s: command not found", program);
	return fail_errno(error, "cannot run %s", program);
}

int tally_launch_wait(TallyLaunch *launch, struct rusage *usage)
{
	/* Another child may hold a copy of the socket, so closing alone would not wake this one. */
	if (launch->gate >= 0)
		shutdown(launch->gate, SHUT_RDWR);
	close_once(&launch->gate);
	int status;
	if (launch->pid <= 0 || TEMP_FAILURE_RETRY(wait4(launch->pid, &status, 0, usage)) < 0)
		return TALLY_EXIT_FAILED;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
