#include "libsample/control/control.h"
#include "libsample/store/session.h"
#include "tools/profile/load.h"
#include "tools/profile/survey.h"

#include <errno.h>
#include <malloc.h>
#include <sys/stat.h>

enum {
	KEPT_MEMORY = 16 << 20
};

/* What may not be looked at is there, as far as choosing goes: reading it will say why not. */
static bool is_there(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 || errno != ENOENT;
}

char *session_choose(const Command *command, const Selection *selection, GError **error)
{
	const char *path = selection->daemon ? DAEMON_DIRECTORY : selection->directory;
	if (!path) {
		path = is_there(RECORD_DIRECTORY) ? RECORD_DIRECTORY : DAEMON_DIRECTORY;
		if (!is_there(path)) {
			g_set_error(
				error, SELECTION_ERROR, SELECTION_ERROR_EMPTY,
				"there is no profile in ./" RECORD_DIRECTORY " or " DAEMON_DIRECTORY
				"\nMake one with 'tally record -- CMD' or 'sudo tally start', or "
				"name one with -d DIR.");
			return NULL;
		}
		command_note(command, "reading %s%s", *path == '/' ? "" : "./", path);
	}
	g_autoptr(GError) warning = NULL;
	if (!control_flush(path, &warning))
		command_note(command, "%s", warning->message);
	return g_strdup(path);
}

static void add_advice(GError *error, const char *path)
{
	const char *advice = NULL;
	if (g_error_matches(error, SELECTION_ERROR, SELECTION_ERROR_RANGE) &&
	    g_str_equal(path, RECORD_DIRECTORY))
		advice = "That is a recording. To ask the daemon, add --daemon.";
	else if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT) &&
		 g_str_equal(path, DAEMON_DIRECTORY))
		advice = "Start the daemon with 'sudo tally start'.";
	if (!advice)
		return;
	g_autofree char *cause = error->message;
	error->message = g_strconcat(cause, "\n", advice, NULL);
}

Profile *profile_open_path(const Command *command, const char *path, const Selection *selection,
			   Detail detail, GError **error)
{
	GError *failure = NULL;
	/* Each file needs about the memory of the last: giving it back between them costs a fifth
	 * more. */
	mallopt(M_MMAP_THRESHOLD, KEPT_MEMORY / 4);
	mallopt(M_TRIM_THRESHOLD, KEPT_MEMORY);
	Progress progress = progress_start("Reading samples");
	Profile *profile = profile_load_with_progress(path, selection, detail, &progress, &failure);
	progress_end(&progress);
	if (!profile) {
		add_advice(failure, path);
		g_propagate_error(error, failure);
		return NULL;
	}
	for (size_t i = 0; i < profile->damage->len; i++)
		command_note(command, "%s", (const char *)profile->damage->pdata[i]);
	return profile;
}

Profile *profile_open(const Command *command, const Selection *selection, Detail detail,
		      GError **error)
{
	g_autofree char *path = session_choose(command, selection, error);
	return path ? profile_open_path(command, path, selection, detail, error) : NULL;
}
