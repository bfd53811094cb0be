#include "tools/profile/selection.h"

#include "libsample/units/times.h"
#include "tools/cli/command.h"

enum {
	MOST_IDS = 1 << 16,
	TABLE_SIZE = 16,
};

/* What was typed, where selection_parse() has to turn it into something else. */
struct SelectionOptions {
	char *since, *until;
	GStrv events, pids, tids, cpus;
	struct poptOption filters[TABLE_SIZE];
	struct poptOption debug[DEBUG_OPTION_TABLE_SIZE];
	struct poptOption all[TABLE_SIZE];
};

static void fill_tables(Selection *selection)
{
	struct SelectionOptions *typed = selection->options;
	const struct poptOption filters[TABLE_SIZE] = {
		{ "since", 0, POPT_ARG_STRING, &typed->since, 0,
		  "from this time: 03:12, '2026-12-25 03:12', '10m ago', yesterday, @EPOCH",
		  "TIME" },
		{ "until", 0, POPT_ARG_STRING, &typed->until, 0, "up to this time", "TIME" },
		{ "event", 'e', POPT_ARG_ARGV, &typed->events, 0,
		  "only these events; 'wall' is CPU time plus blocked time", "EVENT,..." },
		{ "pid", 0, POPT_ARG_ARGV, &typed->pids, 0, "only these processes", "N,..." },
		{ "tid", 0, POPT_ARG_ARGV, &typed->tids, 0, "only these threads", "N,..." },
		{ "cpu", 0, POPT_ARG_ARGV, &typed->cpus, 0, "only these CPUs, such as 0-3,8",
		  "LIST" },
		{ "comm", 0, POPT_ARG_ARGV, &selection->comms, 0, "only threads of this name",
		  "GLOB" },
		{ "process", 0, POPT_ARG_ARGV, &selection->processes, 0,
		  "only processes that run this executable", "GLOB" },
		{ "image", 0, POPT_ARG_ARGV, &selection->images, 0,
		  "only samples in this program, library or module", "GLOB" },
		{ "cgroup", 0, POPT_ARG_ARGV, &selection->cgroups, 0,
		  "only this cgroup and those below it", "PATH" },
		{ "focus", 0, POPT_ARG_ARGV, &selection->focus, 0,
		  "only stacks that pass through this function", "GLOB" },
		{ "ignore", 0, POPT_ARG_ARGV, &selection->ignore, 0,
		  "no stacks that pass through this function", "GLOB" },
		{ "no-inline", 0, POPT_ARG_NONE, &selection->no_inline, 0,
		  "leave inlined calls out of stacks", NULL },
	};
	const struct poptOption all[TABLE_SIZE] = {
		{ "session-dir", 'd', POPT_ARG_STRING, &selection->directory, 0,
		  "the session or archive (default: ./tally_data, else the daemon's)", "DIR" },
		{ "daemon", 0, POPT_ARG_NONE, &selection->daemon, 0, "read the daemon's session",
		  NULL },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, typed->filters, 0, NULL, NULL },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, typed->debug, 0, "Debug info:", NULL },
	};
	memcpy(typed->filters, filters, sizeof filters);
	memcpy(typed->all, all, sizeof all);
	debug_options_table(&selection->debug, typed->debug);
}

Selection *selection_new(void)
{
	Selection *selection = g_new0(Selection, 1);
	selection->since = INT64_MIN;
	selection->until = INT64_MAX;
	selection->options = g_new0(struct SelectionOptions, 1);
	fill_tables(selection);
	return selection;
}

void selection_free(Selection *selection)
{
	struct SelectionOptions *typed = selection->options;
	GStrv lists[] = { typed->events,	typed->pids,
			  typed->tids,		typed->cpus,
			  selection->events,	selection->comms,
			  selection->processes, selection->excluded_processes,
			  selection->images,	selection->excluded_images,
			  selection->cgroups,	selection->focus,
			  selection->ignore };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		g_strfreev(lists[i]);
	g_clear_pointer(&selection->pids, g_array_unref);
	g_clear_pointer(&selection->tids, g_array_unref);
	g_clear_pointer(&selection->cpus, g_array_unref);
	debug_options_clear(&selection->debug);
	g_free(typed->since);
	g_free(typed->until);
	g_free(typed);
	g_free(selection->directory);
	g_free(selection);
}

static struct poptOption include(struct poptOption *table)
{
	return (struct poptOption){ NULL, 0, POPT_ARG_INCLUDE_TABLE, table, 0, "Selecting samples:",
				    NULL };
}

struct poptOption selection_options(Selection *selection)
{
	return include(selection->options->all);
}

struct poptOption selection_filter_options(Selection *selection)
{
	return include(selection->options->filters);
}

/* "7" or "0-3". */
static bool append_ids(char *word, GArray *ids)
{
	char *dash = strchr(word, '-');
	g_autofree char *from = g_strndup(word, dash ? (size_t)(dash - word) : strlen(word));
	guint64 first, last;
	if (!g_ascii_string_to_unsigned(from, 10, 0, INT32_MAX, &first, NULL) ||
	    !g_ascii_string_to_unsigned(dash ? dash + 1 : from, 10, first,
					first + MOST_IDS - ids->len, &last, NULL))
		return false;
	for (uint32_t id = first; id <= last; id++)
		g_array_append_val(ids, id);
	return ids->len <= MOST_IDS;
}

static bool parse_ids(const char *option, GStrv typed, GArray **ids, GError **error)
{
	if (!typed)
		return true;
	g_autofree char *list = g_strjoinv(",", typed);
	g_auto(GStrv) words = g_strsplit_set(list, ", \t\r\n", -1);
	*ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	bool valid = true;
	for (char **word = words; *word && valid; word++)
		valid = !**word || append_ids(*word, *ids);
	if (valid && (*ids)->len)
		return true;
	g_set_error(error, USAGE_ERROR, 0,
		    "%s: '%s' is not a list of up to %d numbers, such as 0-3,8", option, list,
		    MOST_IDS);
	return false;
}

/* Commas between the slashes of "cpu/event=1,umask=2/" belong to the name. */
static GStrv split_events(GStrv typed)
{
	g_autofree char *list = g_strjoinv(",", typed);
	bool in_terms = false;
	for (char *at = list; *at; at++) {
		in_terms ^= *at == '/';
		if (*at == ',' && !in_terms)
			*at = '\n';
	}
	g_autoptr(GStrvBuilder) events = g_strv_builder_new();
	g_auto(GStrv) names = g_strsplit(list, "\n", -1);
	for (char **name = names; *name; name++)
		if (*g_strstrip(*name))
			g_strv_builder_add(events, *name);
	return g_strv_builder_end(events);
}

/* Samples name a cgroup from the root of the hierarchy, and people from where it is mounted. */
static char *cgroup_from_root(const char *typed)
{
	static const char *const mounts[] = { "/sys/fs/cgroup/unified", "/sys/fs/cgroup" };
	g_autofree char *path = g_canonicalize_filename(typed, "/");
	for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++)
		if (g_str_has_prefix(path, mounts[i]))
			return g_build_filename("/", path + strlen(mounts[i]), NULL);
	return g_steal_pointer(&path);
}

static char *path_from_root(const char *typed)
{
	bool is_relative = g_str_has_prefix(typed, "./") || g_str_has_prefix(typed, "../");
	return is_relative ? g_canonicalize_filename(typed, NULL) : g_strdup(typed);
}

static void rewrite_each(GStrv list, char *(*rewrite)(const char *))
{
	for (; list && *list; list++) {
		g_autofree char *typed = *list;
		*list = rewrite(typed);
	}
}

bool selection_parse(Selection *selection, GError **error)
{
	const struct SelectionOptions *typed = selection->options;
	if (selection->directory && selection->daemon) {
		g_set_error(error, USAGE_ERROR, 0, "-d and --daemon each name a session: give one");
		return false;
	}
	if ((typed->since || typed->until) &&
	    !time_parse_range("--", typed->since, typed->until, g_get_real_time() * 1000,
			      &selection->since, &selection->until, error))
		return command_reject_option(error, NULL);
	if (typed->events)
		selection->events = split_events(typed->events);
	if (selection->events && !*selection->events) {
		g_set_error(error, USAGE_ERROR, 0, "--event needs the name of an event");
		return false;
	}
	rewrite_each(selection->cgroups, cgroup_from_root);
	rewrite_each(selection->images, path_from_root);
	rewrite_each(selection->processes, path_from_root);
	return parse_ids("--pid", typed->pids, &selection->pids, error) &&
	       parse_ids("--tid", typed->tids, &selection->tids, error) &&
	       parse_ids("--cpu", typed->cpus, &selection->cpus, error);
}

bool selection_has_range(const Selection *selection)
{
	return selection->since != INT64_MIN || selection->until != INT64_MAX;
}

bool selection_has_filter(const Selection *selection)
{
	return selection->pids || selection->tids || selection->cpus || selection->comms ||
	       selection->processes || selection->excluded_processes || selection->images ||
	       selection->excluded_images || selection->cgroups || selection->focus ||
	       selection->ignore;
}
