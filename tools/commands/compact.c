/* tally compact: summarises a session, and thins it to a size or an age. */
#include "libsample/control/control.h"
#include "libsample/store/error.h"
#include "libsample/store/history/shrink.h"
#include "libsample/units/units.h"
#include "tools/cli/command.h"
#include "tools/cli/printable.h"
#include "tools/cli/progress.h"
#include "tools/cli/temporary.h"
#include "tools/control/compact/reach_view.h"

#include <signal.h>

static const Command command = {
	.name = "tally compact",
	.usage = "[OPTION...]",
	.summary =
		"Adds summaries to a session, so that long ranges are read quickly. With\n"
		"--max-size it thins the past to fit: totals stay exact, and fewer stacks are kept.",
	.examples = "  tally compact -d /srv/profiles\n"
		    "  tally compact -d /srv/profiles --max-size 500M --max-age 90d\n",
};

typedef struct {
	char *directory, *max_size, *max_age;
} Options;

static bool parse_bounds(const Options *options, Retention *bounds, GError **error)
{
	if (options->max_size && !size_parse(options->max_size, &bounds->max_size, error))
		return command_reject_option(error, "--max-size");
	if (options->max_age && !duration_parse(options->max_age, &bounds->max_age, error))
		return command_reject_option(error, "--max-age");
	bool no_size = options->max_size && !bounds->max_size;
	if (no_size || (options->max_age && !bounds->max_age)) {
		g_set_error(error, USAGE_ERROR, 0, "%s must be above 0; leave it out for no limit",
			    no_size ? "--max-size" : "--max-age");
		return false;
	}
	return true;
}

static bool measure(const char *directory, Reach *reach, GError **error)
{
	if (g_file_test(directory, G_FILE_TEST_IS_REGULAR)) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOTDIR,
			    "%s is a file, and only a session's directory can be compacted",
			    directory);
		return false;
	}
	if (!reach_of(directory, (Retention){ 0 }, reach, error))
		return false;
	if (!reach->file_count)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			    "there are no sample files in %s", directory);
	return reach->file_count > 0;
}

static Session *open_session(const char *directory, GError **error)
{
	g_autoptr(GError) cause = NULL;
	Session *session = session_open(directory, SESSION_EXISTING, &cause);
	if (g_error_matches(cause, STORE_ERROR, STORE_ERROR_BUSY) && control_is_running(directory))
		g_set_error(
			error, cause->domain, cause->code,
			"the daemon is writing to %s, and makes its summaries and thins it itself\n"
			"Give the daemon the --max-size and --max-age that you want, or stop it first.",
			directory);
	else if (cause)
		g_propagate_error(error, g_steal_pointer(&cause));
	return session;
}

static void show_progress(uint64_t done, uint64_t total, void *progress)
{
	progress_update(progress, done, total);
}

static void warn(const char *message, void *progress)
{
	progress_end(progress);
	command_note(&command, "not summarised: %s", message);
}

static bool shrink(const char *directory, Retention bounds, bool *dropped, GError **error)
{
	Session *session = open_session(directory, error);
	if (!session)
		return false;
	Temporary *staging = temporary_staging_new(directory, false);
	g_auto(Progress) progress = progress_start("Summarising");
	g_autoptr(GHashTable) refused =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	CompactionOptions options = { bounds, .refused = refused, .progress = show_progress,
				      .warn = warn, .data = &progress };
	bool done = shrink_session(session, &options, dropped, error);

	g_auto(SignalDelay) delay G_GNUC_UNUSED = signal_delay_begin();
	temporary_free(staging);
	session_close(session);
	return done;
}

static void print_outcome(const char *directory, const Reach *before, const Reach *after)
{
	g_autofree char *name = text_as_printable(directory);
	g_autofree char *was = g_format_size_full(before->size, G_FORMAT_SIZE_IEC_UNITS);
	g_autofree char *is = g_format_size_full(after->size, G_FORMAT_SIZE_IEC_UNITS);
	printf("%s took %s, and now takes %s.\n%s", name, was, is, after->level_count ? "\n" : "");
	reach_print(after, "", stdout);
}

static bool compact(const Options *options, GError **error)
{
	bool has_recording = g_file_test(RECORD_DIRECTORY, G_FILE_TEST_EXISTS);
	const char *directory = options->directory
					?: has_recording ? RECORD_DIRECTORY
							 : DAEMON_DIRECTORY;
	Retention bounds = { 0 };
	Reach before, after;
	bool dropped;
	if (!parse_bounds(options, &bounds, error) || !measure(directory, &before, error) ||
	    !shrink(directory, bounds, &dropped, error) ||
	    !reach_of(directory, (Retention){ 0 }, &after, error))
		return false;
	print_outcome(directory, &before, &after);
	if (dropped)
		command_note(
			&command,
			"the oldest samples were removed, as not even their summaries fit in %s",
			options->max_size);
	return true;
}

int main(int argc, const char **argv)
{
	Options options = { 0 };
	const struct poptOption table[] = {
		{ "session-dir", 'd', POPT_ARG_STRING, &options.directory, 0,
		  "the session (default: ./" RECORD_DIRECTORY ", else the daemon's)", "DIR" },
		{ "max-size", 0, POPT_ARG_STRING, &options.max_size, 0,
		  "thin the past until it all fits in this much disk", "SIZE" },
		{ "max-age", 0, POPT_ARG_STRING, &options.max_age, 0,
		  "remove samples that are older than this", "TIME" },
		POPT_TABLEEND,
	};
	/* Reaching ulimit -f must give an error message, not a core dump. */
	signal(SIGXFSZ, SIG_IGN);
	g_autoptr(GError) error = NULL;
	if (command_parse(&command, argc, argv, table, NULL, &error))
		compact(&options, &error);
	g_free(options.directory);
	g_free(options.max_size);
	g_free(options.max_age);
	return command_finish(&command, error);
}
