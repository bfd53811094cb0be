#include "tools/select/reading.h"

#include "libsample/control/control.h"
#include "libsample/store/session.h"

#include <errno.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	KEPT_MEMORY = 16 << 20
};

/* A path that we may not look at counts as present: reading it will then say what is wrong. */
static bool is_there(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 || errno != ENOENT;
}

bool reading_choose(const Command *command, SelectOptions *options, GError **error)
{
	Location *location = &options->location;
	if (location->server.url)
		return true;
	const char *path = location->path ?: options->daemon ? DAEMON_DIRECTORY : NULL;
	if (!path) {
		path = is_there(RECORD_DIRECTORY) ? RECORD_DIRECTORY : DAEMON_DIRECTORY;
		if (!is_there(path)) {
			g_set_error(
				error, QUERY_ERROR, QUERY_ERROR_EMPTY,
				"there is no profile in ./" RECORD_DIRECTORY " or " DAEMON_DIRECTORY
				"\nMake one with 'tally record -- CMD' or 'sudo tally start', or "
				"name one with -d DIR.");
			return false;
		}
		command_note(command, "reading %s%s", *path == '/' ? "" : "./", path);
	}
	g_autoptr(GError) warning = NULL;
	/* Of a directory that we may not read, the error will say enough. */
	if (!control_flush(path, &warning) && access(path, R_OK | X_OK) == 0)
		command_note(command, "%s", warning->message);
	if (!location->path)
		location->path = g_strdup(path);
	return true;
}

static void add_advice(GError *error, const char *path)
{
	const char *advice = NULL;
	if (g_error_matches(error, QUERY_ERROR, QUERY_ERROR_RANGE) &&
	    g_strcmp0(path, RECORD_DIRECTORY) == 0)
		advice = "That is a recording. To ask the daemon, add --daemon.";
	else if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT) &&
		 g_strcmp0(path, DAEMON_DIRECTORY) == 0)
		advice = "Start the daemon with 'sudo tally start'.";
	if (!advice)
		return;
	g_autofree char *cause = error->message;
	error->message = g_strconcat(cause, "\n", advice, NULL);
}

static bool draw_progress(void *progress, uint64_t done, uint64_t total)
{
	progress_update(progress, done, total);
	return true;
}

ProgressCallback reading_progress_callback(Progress *progress)
{
	return (ProgressCallback){ draw_progress, progress };
}

Profile *reading_ask(const Command *command, QueryStore *store, const Query *query, GError **error)
{
	/*
	 * Each file needs about as much memory as the last. Giving that back to the kernel between
	 * files would cost a fifth more.
	 */
	mallopt(M_MMAP_THRESHOLD, KEPT_MEMORY / 4);
	mallopt(M_TRIM_THRESHOLD, KEPT_MEMORY);

	const char *path = query_store_path(store);
	Progress progress = progress_start(path ? "Reading samples" : "Waiting for the server");
	ProgressCallback on_progress = reading_progress_callback(&progress);
	GError *failure = NULL;
	Profile *profile = query_store_ask(store, query, &on_progress, &failure);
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

Profile *reading_profile(const Command *command, SelectOptions *options, Detail detail,
			 GError **error)
{
	if (!reading_choose(command, options, error))
		return NULL;
	g_autoptr(QueryStore) store = query_store_open(&options->location, error);
	Query query = select_options_query(options, detail);
	Profile *profile = store ? reading_ask(command, store, &query, error) : NULL;
	if (profile)
		select_options_label(options, profile);
	return profile;
}
