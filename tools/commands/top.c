/* tally top: a live view of the daemon, a server or a recording of its own. */
#include "tools/views/top/top.h"

#include "libsample/control/control.h"
#include "libsample/store/header.h"
#include "libsample/store/session.h"
#include "libsample/units/units.h"
#include "tools/cli/command.h"

#define SERVER_WINDOW (600 * NS_PER_SECOND)
#define SERVER_INTERVAL (60 * NS_PER_SECOND)

static const Command command = {
	.name = "tally top",
	.usage = "[OPTION...]",
	.summary =
		"Shows where time is going now. It reads from the daemon if one is running, and\n"
		"otherwise records by itself until you quit. Press ? in it for the keys.",
	.examples = "  sudo tally top\n"
		    "  tally top -p 4312\n"
		    "  sudo tally top --daemon --cgroup /system.slice/nginx.service --window 1m\n",
};

typedef struct {
	int all;
	GStrv pids;
	char *frequency, *window, *interval;
	SourcePaths paths;
} Options;

static void options_clear(Options *options)
{
	g_strfreev(options->pids);
	g_free(options->frequency);
	g_free(options->window);
	g_free(options->interval);
	source_paths_clear(&options->paths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse_seconds(const char *option, const char *typed, int64_t *ns, GError **error)
{
	uint64_t parsed;
	if (!typed)
		return true;
	if (!duration_parse(typed, &parsed, error))
		return command_reject_option(error, option);
	if (parsed < NS_PER_SECOND || parsed > NS_PER_SECOND * 60 * RECORDING_KEPT_MINUTES) {
		g_set_error(error, USAGE_ERROR, 0, "%s: it must be from 1s to %dm", option,
			    RECORDING_KEPT_MINUTES);
		return false;
	}
	*ns = parsed;
	return true;
}

static bool parse(int argc, const char **argv, Options *options, TopOptions *top, GError **error)
{
	struct poptOption source_table[SOURCE_OPTION_TABLE_SIZE];
	source_paths_table(&options->paths, source_table);
	const struct poptOption table[] = {
		{ NULL, 'p', POPT_ARG_ARGV, &options->pids, 0,
		  "record this process and its children", "PID" },
		{ "all", 'a', POPT_ARG_NONE, &options->all, 0,
		  "record the whole machine, even if a daemon is running", NULL },
		{ "frequency", 'F', POPT_ARG_STRING, &options->frequency, 0,
		  "samples a second, when it records", "HZ" },
		{ "window", 0, POPT_ARG_STRING, &options->window, 0,
		  "how far to look back (default: 10s)", "TIME" },
		{ "interval", 0, POPT_ARG_STRING, &options->interval, 0,
		  "how often to refresh (default: 2s)", "TIME" },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, source_table, 0, "Finding source:", NULL },
		select_options_row(top->select, FROM_ANYWHERE),
		POPT_TABLEEND
	};
	if (!command_parse(&command, argc, argv, table, NULL, error) ||
	    !select_options_parse(top->select, error) ||
	    !source_paths_check(&options->paths, error) ||
	    !parse_seconds("--window", options->window, &top->window, error) ||
	    !parse_seconds("--interval", options->interval, &top->interval, error))
		return false;

	/* A server keeps whole minutes, and hosts push every few. */
	if (top->select->location.server.url) {
		top->window = options->window ? top->window : SERVER_WINDOW;
		top->interval = options->interval ? top->interval : SERVER_INTERVAL;
	}
	const char *mistake = NULL;
	if (selection_has_range(&top->select->selection))
		mistake = "it shows the present: use --window, or tally report for a range of time";
	else if ((top->select->location.path || top->select->daemon ||
		  top->select->location.server.url) &&
		 (options->pids || options->all || options->frequency))
		mistake =
			"-p, -a and -F are for a recording of its own; to pick from a session, use --pid";
	if (mistake)
		g_set_error_literal(error, USAGE_ERROR, 0, mistake);
	return !mistake;
}

static void add_options(GPtrArray *words, const char *flag, char *const *values)
{
	for (; values && *values; values++)
		g_ptr_array_add(words, g_strdup_printf("%s=%s", flag, *values));
}

/* What selects from a daemon's samples narrows a recording too, so that no more is sampled. */
static GPtrArray *record_options(const Options *options, const Selection *selection)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	add_options(words, "--pid", options->pids);
	for (guint i = 0; !options->pids && selection->pids && i < selection->pids->len; i++)
		g_ptr_array_add(words, g_strdup_printf("--pid=%u", g_array_index(selection->pids,
										 uint32_t, i)));
	if (words->len == 0)
		add_options(words, "--cgroup", selection->cgroups);
	if (words->len == 0 || options->all)
		g_ptr_array_add(words, g_strdup("--all"));
	add_options(words, "--frequency", (char *[]){ options->frequency, NULL });
	add_options(words, "--event", selection->events);
	g_ptr_array_add(words, NULL);
	return words;
}

static char *describe_target(const Options *options, const Selection *selection,
			     const char *session)
{
	if (session)
		return g_strdup(session);
	if (options->pids || selection->cgroups) {
		g_autofree char *list = g_strjoinv(", ", options->pids ?: selection->cgroups);
		return g_strdup_printf("%s %s", options->pids ? "pid" : "cgroup", list);
	}
	return g_strdup(selection->pids ? "chosen processes" : "this machine");
}

/* NULL when top has to record by itself. */
static const char *choose_session(const Options *options, const SelectOptions *select)
{
	if (select->location.path)
		return select->location.path;
	bool records = options->pids || options->all || options->frequency;
	return select->daemon || (!records && control_is_running(DAEMON_DIRECTORY))
		       ? DAEMON_DIRECTORY
		       : NULL;
}

static bool watch(const Options *options, TopOptions top, GError **error)
{
	Selection *selection = &top.select->selection;
	Location location = top.select->location;
	const char *url = location.server.url;
	const char *session = url ? NULL : choose_session(options, top.select);
	g_auto(GStrv) files = session ? session_list(session, error) : NULL;
	if (session && !files)
		return false;
	g_autoptr(Screen) screen = screen_open(error);
	if (!screen)
		return false;

	g_autoptr(OwnRecording) recording = NULL;
	if (!session && !url) {
		g_autoptr(GPtrArray) words = record_options(options, selection);
		recording = own_recording_start((const char *const *)words->pdata, error);
		if (!recording)
			return false;
		/*
		 * The recording holds only the selected events, perhaps under plainer names, so
		 * they must not be selected again.
		 */
		g_clear_pointer(&selection->events, g_strfreev);
	}
	location.path = (char *)(recording ? own_recording_directory(recording) : session);
	g_autoptr(QueryStore) store = query_store_open(&location, error);
	g_autofree char *target = describe_target(options, selection, url ?: session);
	top.store = store;
	top.recording = recording;
	top.target = target;
	return store && top_run(screen, &top, error);
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(SelectOptions) select = select_options_new();
	g_auto(Options) options = { 0 };
	TopOptions top = { .select = select,
			   .paths = &options.paths,
			   .window = 10 * NS_PER_SECOND,
			   .interval = 2 * NS_PER_SECOND };
	if (parse(argc, argv, &options, &top, &error))
		watch(&options, top, &error);
	return command_finish(&command, error);
}
