/* tally flush: has the daemon write and sync what it holds. */
#include "libsample/control/control.h"
#include "tools/cli/command.h"
#include "tools/control/daemon/directory_option.h"

enum {
	TIMEOUT_MS = 120000
};

static const Command command = {
	.name = "tally flush",
	.usage = "[OPTION...]",
	.summary = "Returns once all that the daemon has sampled would survive a power cut.",
	.examples = "  sudo tally flush\n"
		    "  sudo tally flush -d /srv/profiles && sudo cp -a /srv/profiles /mnt/backup\n",
};

int main(int argc, const char **argv)
{
	g_autofree char *directory = NULL;
	const struct poptOption options[] = { DIRECTORY_OPTION(&directory), POPT_TABLEEND };
	g_autoptr(GError) error = NULL;
	if (command_parse(&command, argc, argv, options, NULL, &error))
		g_free(control_ask(directory ?: DAEMON_DIRECTORY, CONTROL_SYNC, TIMEOUT_MS, NULL,
				   &error));
	return command_finish(&command, error);
}
