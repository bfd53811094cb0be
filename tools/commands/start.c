/* tally start: runs tallyd in the background. */
#include "daemon/service/config.h"
#include "libsample/store/session.h"
#include "tools/cli/printable.h"
#include "tools/control/daemon/daemon_options.h"

#include <grp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const Command command = {
	.name = "tally start",
	.usage = "[OPTION...]",
	.summary = "Starts the daemon, which profiles the whole machine until tally stop.",
	.examples = "  sudo tally start\n"
		    "  sudo tally report --since 03:10 --until 03:15 --by comm,symbol\n"
		    "  sudo tally start -d /srv/profiles --cgroup /system.slice --max-age 7d\n",
};

/* tallyd lies beside this program in a build tree, and otherwise in SBINDIR. */
static char *find_daemon(void)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(self ?: SBINDIR "/");
	g_autofree char *beside = g_build_filename(folder, "tallyd", NULL);
	return g_strdup(access(beside, X_OK) == 0 ? beside : SBINDIR "/tallyd");
}

/*
 * Returns the exit status of tallyd --detach, which prints its own errors; or -1, with `error` set,
 * if it cannot be run.
 */
static int run_daemon(int argc, const char **argv, GError **error)
{
	g_autofree char *daemon = find_daemon();
	g_autofree const char **words = g_new0(const char *, argc + 2);
	words[0] = daemon;
	words[1] = "--detach";
	for (int i = 1; i < argc; i++)
		words[i + 1] = argv[i];
	int status;
	if (!g_spawn_sync(NULL, (char **)words, NULL, 0, NULL, NULL, NULL, NULL, &status, error))
		return -1;
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static void advise(const char *directory)
{
	g_autofree char *quoted = text_as_shell_word(directory);
	g_autofree char *where = g_str_equal(directory, DAEMON_DIRECTORY)
					 ? g_strdup("--daemon")
					 : g_strconcat("-d ", quoted, NULL);
	const char *without_sudo =
		getgrnam(DAEMON_GROUP) ? "sudo usermod -aG " DAEMON_GROUP " $USER, and log in again"
				       : "sudo groupadd -r -U $USER " DAEMON_GROUP
					 ", restart the daemon and log in again";
	command_note(&command,
		     "sampling into %s\n"
		     "  Ask it:               tally report %s --since '10m ago'\n"
		     "  To read without sudo: %s\n"
		     "  To start it at boot:  sudo systemctl enable tallyd, with settings in %s",
		     directory, where, without_sudo, DEFAULT_CONFIG);
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	g_auto(DaemonOptions) options = { 0 };
	if (!daemon_options_parse(&options, &command, argc, argv,
				  (struct poptOption[]){ POPT_TABLEEND }, &error))
		return command_finish(&command, error);
	g_autoptr(Settings) settings = config_load(options.config, options.flags, &error);
	int status = settings ? run_daemon(argc, argv, &error) : -1;
	if (status == 0)
		advise(settings->directory);
	return status > 0 ? status : command_finish(&command, error);
}
