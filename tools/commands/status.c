/* tally status: shows what the daemon has sampled, lost and used. */
#include "libsample/control/control.h"
#include "libsample/store/error.h"
#include "tools/cli/command.h"
#include "tools/cli/format.h"
#include "tools/control/daemon/directory_option.h"
#include "tools/control/daemon/directory_timeout.h"
#include "tools/control/daemon/status_view.h"

#include <stdlib.h>

enum {
	TIMEOUT_MS = 10000,
	DISK_TIMEOUT_S = 20,
};

static const Command command = {
	.name = "tally status",
	.usage = "[OPTION...]",
	.summary =
		"Shows what the daemon has sampled, lost and used. Exits with 0 only if it is running.",
	.examples = "  sudo tally status\n"
		    "  tally status -d /srv/profiles --format json\n",
};

static bool measure_store(StatusView *view, GError **error)
{
	g_autoptr(GError) failure = NULL;
	const Status *daemon = view->daemon;
	Retention bounds = { daemon ? daemon->max_size : 0, daemon ? daemon->max_age : 0 };
	if (reach_of(view->directory, bounds, &view->reach, &failure) ||
	    g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT))
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

/* Leaves view->daemon NULL when there is none. */
static bool ask_daemon(StatusView *view, Status *status, GError **error)
{
	/*
	 * The daemon's counts are as of its last flush, so ask for one. If the flush fails, the
	 * status says why.
	 */
	control_flush(view->directory, NULL);
	g_autoptr(GError) failure = NULL;
	g_autofree char *text =
		control_ask(view->directory, CONTROL_STATUS, TIMEOUT_MS, &view->pid, &failure);
	if (g_error_matches(failure, STORE_ERROR, STORE_ERROR_NO_DAEMON))
		return true;
	if (!text) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	view->daemon = status;
	return status_from_text(text, status, error);
}

int main(int argc, const char **argv)
{
	g_autofree char *directory = NULL;
	g_autofree char *typed_format = NULL;
	const struct poptOption options[] = {
		DIRECTORY_OPTION(&directory),
		{ "format", 0, POPT_ARG_STRING, &typed_format, 0, "text or json", "FORMAT" },
		POPT_TABLEEND,
	};
	g_autoptr(GError) error = NULL;
	Format format;
	if (!command_parse(&command, argc, argv, options, NULL, &error) ||
	    !format_parse(typed_format, FORMAT_TEXT | FORMAT_JSON, &format, &error))
		return command_finish(&command, error);

	g_auto(Status) status = { 0 };
	StatusView view = { .directory = directory ?: DAEMON_DIRECTORY };
	const DirectoryTimeout timeout = { &command, view.directory, DISK_TIMEOUT_S };
	Deadline *deadline = directory_timeout_start(&timeout);
	bool known = ask_daemon(&view, &status, &error) &&
		     (!status_reads_store(&view) || measure_store(&view, &error));
	deadline_cancel(deadline);
	if (known)
		(format == FORMAT_JSON ? status_print_json : status_print_text)(&view, stdout);
	return command_finish(&command, error) ?: view.daemon ? EXIT_SUCCESS : EXIT_FAILURE;
}
