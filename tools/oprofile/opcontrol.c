#include "libsample/control/control.h"
#include "libsample/store/error.h"
#include "libsample/store/session.h"
#include "tools/oprofile/old_session.h"

#include <errno.h>
#include <sys/stat.h>

#define GROUP "opcontrol"

static const Command command = {
	.name = "opcontrol",
	.usage = "OPTION...",
	.summary =
		"Drives tally's daemon with the options of OProfile's. The setup is remembered in\n"
		"~/.oprofile/tally.conf, and counts from the next start.",
	.examples = "  opcontrol --reset; opcontrol --start --callgraph=16\n"
		    "  opcontrol --dump; opreport -l\n"
		    "  opcontrol --save=before; opcontrol --shutdown\n",
};

typedef struct {
	int start, stop, dump, reset, status;
	char *save;
	char *directory, *depth, *cgroup, *image;
	GStrv events;
	GKeyFile *setup;
} Options;

static void options_clear(Options *options)
{
	char *strings[] = { options->save, options->directory, options->depth, options->cgroup,
			    options->image };
	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
		g_free(strings[i]);
	g_strfreev(options->events);
	g_key_file_unref(options->setup);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static void remember(GKeyFile *setup, const char *key, char **value)
{
	if (*value)
		g_key_file_set_string(setup, GROUP, key, *value);
	else
		*value = g_key_file_get_string(setup, GROUP, key, NULL);
}

/* What is given replaces what was remembered, and what is not given is recalled. */
static bool merge_setup(Options *options, GError **error)
{
	g_autofree char *directory = g_build_filename(g_get_home_dir(), ".oprofile", NULL);
	g_autofree char *path = g_build_filename(directory, "tally.conf", NULL);
	if (g_file_test(path, G_FILE_TEST_EXISTS) &&
	    !g_key_file_load_from_file(options->setup, path, 0, error)) {
		g_prefix_error(error, "%s: ", path);
		return false;
	}
	bool changed = options->directory || options->depth || options->cgroup || options->events;
	g_autofree char *typed = g_steal_pointer(&options->directory);
	options->directory = typed ? g_canonicalize_filename(typed, NULL) : NULL;
	remember(options->setup, "session-dir", &options->directory);
	remember(options->setup, "callgraph", &options->depth);
	remember(options->setup, "cgroup", &options->cgroup);
	if (!options->directory)
		options->directory = g_strdup(OPCONTROL_DIRECTORY);
	if (options->events)
		g_key_file_set_string_list(options->setup, GROUP, "events",
					   (const char *const *)options->events,
					   g_strv_length(options->events));
	else
		options->events =
			g_key_file_get_string_list(options->setup, GROUP, "events", NULL, NULL);
	if (changed && mkdir(directory, 0700) != 0 && errno != EEXIST)
		return store_fail(error, "create", directory);
	return !changed || g_key_file_save_to_file(options->setup, path, error);
}

static GPtrArray *words_for(const Options *options, const char *subcommand)
{
	GPtrArray *words = tally_words_new(subcommand);
	tally_words_add(words, "-d");
	tally_words_add(words, "%s", options->directory);
	return words;
}

static bool ask(const Options *options, const char *subcommand, GError **error)
{
	g_autoptr(GPtrArray) words = words_for(options, subcommand);
	return tally_run(words, error);
}

static bool start(const Options *options, GError **error)
{
	g_autoptr(GPtrArray) words = words_for(options, "start");
	bool stacks = options->depth && !g_str_equal(options->depth, "0");
	tally_words_add(words, "--call-graph=%s", stacks ? "dwarf" : "none");
	bool rate_given = false;
	for (char **event = options->events; event && *event; event++) {
		if (g_str_equal(*event, "default"))
			continue;
		tally_words_add(words, "--event=%s", *event);
		rate_given = true;
	}
	/* Scripts run the daemon for seconds, where its own 49 Hz would show little. */
	if (!rate_given)
		tally_words_add(words, "-F999");
	if (options->cgroup && *options->cgroup)
		tally_words_add(words, "--cgroup=%s", options->cgroup);
	return tally_run(words, error);
}

static bool check_name(const Options *options, GError **error)
{
	const char *name = options->save;
	if (!*name || *name == '.' || strchr(name, '/') || g_str_equal(name, "current"))
		return usage_fail(error, "--save: '%s' cannot be the name of a session", name);
	g_autofree char *path = g_build_filename(options->directory, name, NULL);
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return true;
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST, "the session %s exists already", path);
	return false;
}

/* Empties the current session, into a new one if it is to be saved. */
static bool clear_samples(const Options *options, GError **error)
{
	g_autoptr(Session) lock = session_open(options->directory, SESSION_SHARED, error);
	g_autofree char *path =
		options->save ? g_build_filename(options->directory, options->save, NULL) : NULL;
	g_autoptr(Session) saved = lock && path ? session_open(path, SESSION_SHARED, error) : NULL;
	return lock && (saved || !path) && sample_files_move(options->directory, path, error);
}

static bool control(Options *options, GError **error)
{
	if (options->image && !g_str_equal(options->image, "all"))
		return refuse_option(error, "--image", "choose images in opreport");
	if (options->depth &&
	    !g_ascii_string_to_unsigned(options->depth, 10, 0, UINT32_MAX, NULL, NULL))
		return usage_fail(error, "--callgraph: '%s' is not a number of frames",
				  options->depth);
	if (!merge_setup(options, error) || (options->save && !check_name(options, error)))
		return false;

	bool clears = options->reset || options->save;
	bool was_running = control_is_running(options->directory);
	bool stops = was_running && (options->stop || clears);
	bool runs_after = !options->stop && (options->start || was_running);
	if (options->stop && !was_running)
		command_note(&command, "the daemon is not running");
	if ((options->dump && was_running && !ask(options, "flush", error)) ||
	    (stops && !ask(options, "stop", error)) || (clears && !clear_samples(options, error)) ||
	    (runs_after && (stops || !was_running) && !start(options, error)))
		return false;
	if (options->status && !runs_after)
		puts("Daemon not running");
	return !options->status || !runs_after || ask(options, "status", error);
}

int main(int argc, const char **argv)
{
	g_auto(Options) options = { .setup = g_key_file_new() };
	const struct poptOption table[] = {
		{ "start", 's', POPT_ARG_NONE, &options.start, 0, "start sampling", NULL },
		{ "stop", 't', POPT_ARG_NONE, &options.stop, 0, "stop sampling", NULL },
		{ "shutdown", 'h', POPT_ARG_NONE, &options.stop, 0, "the same", NULL },
		{ "deinit", 0, POPT_ARG_NONE, &options.stop, 0, "the same", NULL },
		{ "dump", 'd', POPT_ARG_NONE, &options.dump, 0, "write out the samples so far",
		  NULL },
		{ "reset", 0, POPT_ARG_NONE, &options.reset, 0, "delete the current samples",
		  NULL },
		{ "save", 0, POPT_ARG_STRING, &options.save, 0,
		  "move the current samples to session:NAME", "NAME" },
		{ "status", 0, POPT_ARG_NONE, &options.status, 0, "show whether the daemon runs",
		  NULL },
		{ "event", 'e', POPT_ARG_ARGV, &options.events, 0, "what to sample, or 'default'",
		  "NAME:COUNT[:MASK[:KERNEL[:USER]]]" },
		{ "callgraph", 'c', POPT_ARG_STRING, &options.depth, 0,
		  "record whole stacks, unless 0", "DEPTH" },
		{ "session-dir", 0, POPT_ARG_STRING, &options.directory, 0,
		  "where to keep the samples (default: " OPCONTROL_DIRECTORY ")", "DIR" },
		{ "cgroup", 0, POPT_ARG_STRING, &options.cgroup, 0,
		  "sample only this cgroup; empty for the whole machine", "PATH" },
		{ "image", 'i', POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &options.image, 0, NULL,
		  NULL },
		IGNORED_OPTION("init", 0, NULL),
		IGNORED_OPTION("setup", 0, NULL),
		IGNORED_OPTION("start-daemon", 0, NULL),
		IGNORED_OPTION("no-vmlinux", 0, NULL),
		IGNORED_OPTION("vmlinux", 0, "FILE"),
		IGNORED_OPTION("kernel-range", 0, "START,END"),
		IGNORED_OPTION("separate", 'p', "LIST"),
		IGNORED_OPTION("buffer-size", 0, "N"),
		IGNORED_OPTION("buffer-watershed", 0, "N"),
		IGNORED_OPTION("cpu-buffer-size", 0, "N"),
		{ "verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, 0,
		  "accepted, and changes nothing", "LIST" },
		POPT_TABLEEND,
	};
	g_autoptr(GError) error = NULL;
	if (argc < 2)
		usage_fail(&error, "say what to do, such as --start or --status");
	else if (old_command_parse(&command, argc, argv, table, NULL, &error))
		control(&options, &error);
	return command_finish(&command, error);
}
