/* tally stop: stops the daemon, and waits for it to exit. */
#include "libsample/control/control.h"
#include "tools/cli/command.h"
#include "tools/control/daemon/directory_option.h"
#include "tools/control/daemon/directory_timeout.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	STOP_TIMEOUT_MS = 15000, /* longer than the daemon itself waits for its disk */
	DISK_TIMEOUT_S = 20,
	EXIT_TIMEOUT_MS = 5000,
};

static const Command command = {
	.name = "tally stop",
	.usage = "[OPTION...]",
	.summary = "Stops the daemon, once it has written what it holds. Its samples stay.",
	.examples = "  sudo tally stop\n"
		    "  sudo tally stop -d /srv/profiles\n",
};

/* The daemon answers once it has closed the session, which is just before it exits. */
static void await_exit(pid_t daemon)
{
	int fd = (int)syscall(SYS_pidfd_open, daemon, 0);
	if (fd < 0)
		return;
	poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, EXIT_TIMEOUT_MS);
	close(fd);
}

int main(int argc, const char **argv)
{
	g_autofree char *directory = NULL;
	const struct poptOption options[] = { DIRECTORY_OPTION(&directory), POPT_TABLEEND };
	g_autoptr(GError) error = NULL;
	if (!command_parse(&command, argc, argv, options, NULL, &error))
		return command_finish(&command, error);

	const DirectoryTimeout timeout = { &command, directory ?: DAEMON_DIRECTORY,
					   DISK_TIMEOUT_S };
	Deadline *deadline = directory_timeout_start(&timeout);
	pid_t daemon = 0;
	g_free(control_ask(timeout.directory, CONTROL_STOP, STOP_TIMEOUT_MS, &daemon, &error));
	deadline_cancel(deadline);
	if (!error)
		await_exit(daemon);
	return command_finish(&command, error);
}
