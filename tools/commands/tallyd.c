/* tallyd: the daemon's command line, and its move to the background. */
#include "daemon/service/service.h"
#include "libsample/store/error.h"
#include "tools/control/daemon/daemon_options.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

static const Command command = {
	.name = "tallyd",
	.usage = "[OPTION...]",
	.summary =
		"Profiles the machine until it is stopped, in the foreground. SIGHUP reloads its settings.",
	.examples = "  sudo tallyd\n"
		    "  sudo tallyd -d /srv/profiles --cgroup /system.slice --max-size 5G\n",
};

static void tell(const char *message)
{
	command_note(&command, "%s", message);
}

static void give_up(const char *message)
{
	tell(message);
	_exit(EXIT_FAILURE);
}

/*
 * Forks. The parent exits once the child writes to the descriptor that this returns, or with the
 * child's status if the child exits first. The child prints its own errors.
 */
static int detach(GError **error)
{
	int ready[2];
	pid_t child = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
	if (child < 0) {
		store_fail(error, "start", "a process");
		return -1;
	}
	close(ready[child ? 1 : 0]);
	if (!child) {
		setsid();
		unsetenv("NOTIFY_SOCKET");
		return ready[1];
	}
	int status = 0;
	if (read(ready[0], &(char){ 0 }, 1) != 1 && waitpid(child, &status, 0) == child &&
	    WIFSIGNALED(status))
		command_note(&command, "it ended while starting: %s",
			     g_strsignal(WTERMSIG(status)));
	_exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

static void leave_terminal(int ready)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	close(null);
	(void)!chdir("/");
	(void)!write(ready, "", 1);
	close(ready);
}

static bool run(const DaemonOptions *options, bool detached, GError **error)
{
	int ready = detached ? detach(error) : 0;
	if (ready < 0)
		return false;
	/*
	 * Unless it is set, glibc raises this threshold, and the tables of a finished file would
	 * stay in the heap.
	 */
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
	Service *service = service_start(
		&(ServiceOptions){ options->config, options->flags, tell, give_up }, error);
	if (!service)
		return false;
	if (detached)
		leave_terminal(ready);
	bool served = service_run(service, error);
	/*
	 * A detached daemon's stderr is /dev/null, and writing to its directory may be what failed.
	 */
	if (!served && detached)
		syslog(LOG_DAEMON | LOG_ERR, "%s", (*error)->message);
	return served;
}

int main(int argc, const char **argv)
{
	int detached = 0;
	const struct poptOption own[] = {
		{ "detach", 0, POPT_ARG_NONE, &detached, 0,
		  "go on in the background once sampling runs", NULL },
		POPT_TABLEEND,
	};
	g_autoptr(GError) error = NULL;
	g_auto(DaemonOptions) options = { 0 };
	if (daemon_options_parse(&options, &command, argc, argv, own, &error))
		run(&options, detached, &error);
	return command_finish(&command, error);
}
