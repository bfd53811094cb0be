#include "tools/select/options.h"

#include "tools/cli/command.h"
#include "tools/cli/printable.h"
#include "tools/profile/builder.h"
#include "tools/profile/waiting.h"
#include "tools/select/labels.h"
#include "tools/select/rule_flags.h"
#include "tools/select/server_flags.h"
#include "tools/select/values.h"

/* What was typed, where select_options_parse() has to turn it into something else. */
struct TypedOptions {
	SourceKinds kinds;
	char *since, *until;
	GStrv events, pids, tids, cpus, waits;
	int exact, estimate;
	RuleFlags rules;
	ServerFlags server;
	struct poptOption debug[DEBUG_OPTION_TABLE_SIZE];
	GArray *table; /* of struct poptOption */
};

SelectOptions *select_options_new(void)
{
	SelectOptions *options = g_new0(SelectOptions, 1);
	options->selection = SELECT_ALL;
	options->typed = g_new0(struct TypedOptions, 1);
	options->typed->table = g_array_new(TRUE, TRUE, sizeof(struct poptOption));
	return options;
}

void select_options_free(SelectOptions *options)
{
	struct TypedOptions *typed = options->typed;
	GStrv lists[] = { typed->events, typed->pids, typed->tids, typed->cpus, typed->waits };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		g_strfreev(lists[i]);
	g_free(typed->since);
	g_free(typed->until);
	rule_flags_clear(&typed->rules);
	server_flags_clear(&typed->server);
	g_array_unref(typed->table);
	g_free(typed);
	selection_clear(&options->selection);
	location_clear(&options->location);
	g_free(options);
}

static void add_flag(SelectOptions *options, const char *name, char letter, unsigned kind,
		     void *value, const char *help, const char *value_name)
{
	struct poptOption row = { name, letter, kind, value, 0, help, value_name };
	g_array_append_val(options->typed->table, row);
}

static void add_filter_flags(SelectOptions *options)
{
	struct TypedOptions *typed = options->typed;
	add_flag(options, "since", 0, POPT_ARG_STRING, &typed->since,
		 "from this time: 03:12, '2026-12-25 03:12', '10m ago', yesterday, @EPOCH, +2.5s",
		 "TIME");
	add_flag(options, "until", 0, POPT_ARG_STRING, &typed->until,
		 "up to this time; +1m counts from --since", "TIME");
	add_flag(options, "event", 'e', POPT_ARG_ARGV, &typed->events,
		 "only these events; 'wall' is CPU time plus blocked time", "EVENT,...");
	add_flag(options, "pid", 0, POPT_ARG_ARGV, &typed->pids, "only these processes", "N,...");
	add_flag(options, "tid", 0, POPT_ARG_ARGV, &typed->tids, "only these threads", "N,...");
	add_flag(options, "cpu", 0, POPT_ARG_ARGV, &typed->cpus, "only these CPUs, such as 0-3,8",
		 "LIST");
	add_flag(options, "wait", 0, POPT_ARG_ARGV, &typed->waits,
		 "only waits of these kinds: futex, disk, run-queue...", "KIND,...");
	add_flag(options, "idle", 0, POPT_ARG_NONE, &options->selection.idle,
		 "show the waits of threads that are waiting for work too", NULL);
	for (const TextFilter *filter = text_filters; filter->matches; filter++)
		if (filter->flag)
			add_flag(options, filter->flag, 0, POPT_ARG_ARGV,
				 G_STRUCT_MEMBER_P(&options->selection, filter->field),
				 filter->help, filter->value_name);
	add_flag(options, "no-inline", 0, POPT_ARG_NONE, &options->selection.no_inline,
		 "leave inlined calls out of stacks", NULL);
}

struct poptOption select_options_row(SelectOptions *options, SourceKinds kinds)
{
	struct TypedOptions *typed = options->typed;
	typed->kinds = kinds;
	if (kinds & FROM_FILES) {
		add_flag(options, "session-dir", 'd', POPT_ARG_STRING, &options->location.path,
			 "the session or archive (default: ./tally_data, else the daemon's)",
			 "DIR");
		add_flag(options, "daemon", 0, POPT_ARG_NONE, &options->daemon,
			 "read the daemon's session", NULL);
	}
	add_filter_flags(options);
	if (kinds & FROM_SERVER) {
		add_flag(options, "exact", 0, POPT_ARG_NONE, &typed->exact,
			 "count every sample, however long that takes", NULL);
		add_flag(options, "estimate", 0, POPT_ARG_NONE, &typed->estimate,
			 "answer from a subsample, and say how far off that may be", NULL);
		add_flag(options, "label", 0, POPT_ARG_ARGV, &options->selection.labels,
			 "only samples that were pushed with this label", "KEY=VALUE");
		struct poptOption row =
			server_flags_row(&typed->server, &options->location.server, "from");
		g_array_append_val(typed->table, row);
	}
	struct poptOption rules = rule_flags_row(&typed->rules);
	g_array_append_val(typed->table, rules);
	if (kinds & FROM_FILES) {
		debug_options_table(&options->location.debug, typed->debug);
		add_flag(options, NULL, 0, POPT_ARG_INCLUDE_TABLE, typed->debug,
			 "Debug info:", NULL);
	}
	return (struct poptOption){ .argInfo = POPT_ARG_INCLUDE_TABLE,
				    .arg = typed->table->data,
				    .descrip = "Selecting samples:" };
}

/* Samples name a cgroup from the root of the hierarchy, and people from where it is mounted. */
static char *cgroup_from_root(const char *typed)
{
	static const char *const mounts[] = { "/sys/fs/cgroup/unified", "/sys/fs/cgroup" };
	g_autofree char *path = g_canonicalize_filename(typed, "/");
	for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
		size_t length = strlen(mounts[i]);
		if (g_str_has_prefix(path, mounts[i]) && (!path[length] || path[length] == '/'))
			return g_build_filename("/", path + length, NULL);
	}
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

static const char *mistake_in(const SelectOptions *options)
{
	const Location *location = &options->location;
	if (location->path && options->daemon)
		return "-d and --daemon each name a session: give one";
	if (location->server.url && (location->path || options->daemon))
		return "--from reads a server, and -d and --daemon read a session: give one";
	if (options->selection.events && !*options->selection.events)
		return "--event needs the name of an event";
	if (options->typed->exact && options->typed->estimate)
		return "give --exact or --estimate, not both";
	return NULL;
}

static bool parse_server(SelectOptions *options, GError **error)
{
	struct TypedOptions *typed = options->typed;
	if (!(typed->kinds & FROM_SERVER))
		return true;
	bool is_meant = typed->kinds == FROM_SERVER || options->selection.labels ||
			server_flags_are_used(&typed->server);
	return !is_meant || (labels_parse(options->selection.labels, "--label", error) &&
			     server_flags_parse(&typed->server, error));
}

bool select_options_parse(SelectOptions *options, GError **error)
{
	const struct TypedOptions *typed = options->typed;
	Selection *selection = &options->selection;
	if (typed->events)
		selection->events = event_list_split(typed->events);
	else if (typed->waits || selection->idle)
		selection->events = g_strdupv((char *[]){ OFF_CPU_EVENT, NULL });
	const char *mistake = mistake_in(options);
	if (mistake) {
		g_set_error_literal(error, USAGE_ERROR, 0, mistake);
		return false;
	}
	options->accuracy = typed->exact      ? ACCURACY_EXACT
			    : typed->estimate ? ACCURACY_ESTIMATE
					      : ACCURACY_DEFAULT;
	selection->native = typed->rules.native;
	rewrite_each(selection->cgroups, cgroup_from_root);
	rewrite_each(selection->images, path_from_root);
	rewrite_each(selection->processes, path_from_root);
	return range_parse("--", typed->since, typed->until, selection, error) &&
	       id_list_parse("--pid", typed->pids, &selection->pids, error) &&
	       id_list_parse("--tid", typed->tids, &selection->tids, error) &&
	       id_list_parse("--cpu", typed->cpus, &selection->cpus, error) &&
	       wait_list_parse(typed->waits, &selection->waits, error) &&
	       rule_flags_parse(&options->typed->rules, error) && parse_server(options, error);
}

Query select_options_query(const SelectOptions *options, Detail detail)
{
	detail = rule_flags_apply(&options->typed->rules, detail);
	if (options->accuracy == ACCURACY_EXACT)
		detail.flags |= DETAIL_EXACT;
	Query query = { options->selection, detail, options->accuracy };
	static const char *const waits[] = { OFF_CPU_EVENT, NULL };
	if (detail.flags & DETAIL_WAKER && !query.selection.events)
		query.selection.events = (GStrv)waits;
	return query;
}

static void append_flag(GString *text, const char *flag, const char *value)
{
	if (!value)
		return;
	g_autofree char *quoted = text_as_shell_word(value);
	g_string_append_printf(text, " %s %s", flag, quoted);
}

char *select_options_place_text(const SelectOptions *options)
{
	const ServerOptions *server = &options->location.server;
	GString *text = g_string_new(options->daemon ? " --daemon" : "");
	append_flag(text, "-d", options->location.path);
	append_flag(text, "--from", server->url);
	append_flag(text, "--database",
		    g_strcmp0(server->database, DEFAULT_DATABASE) ? server->database : NULL);
	append_flag(text, "--credentials", options->typed->server.credentials_file);
	append_flag(text, "--ca-file", server->ca_file);
	return g_string_free(text, FALSE);
}

static void append_each(GString *text, const char *flag, char *const *values)
{
	g_autofree char *dashed = g_strconcat("--", flag, NULL);
	for (; values && *values; values++)
		append_flag(text, dashed, *values);
}

void select_options_label(const SelectOptions *options, Profile *profile)
{
	const struct TypedOptions *typed = options->typed;
	g_autoptr(GString) text = g_string_new(NULL);
	for (const TextFilter *filter = text_filters; filter->matches; filter++)
		if (filter->flag)
			append_each(text, filter->flag,
				    selection_patterns(&options->selection, filter));
	append_each(text, "pid", typed->pids);
	append_each(text, "tid", typed->tids);
	append_each(text, "cpu", typed->cpus);
	append_each(text, "wait", typed->waits);
	append_each(text, "label", options->selection.labels);
	append_each(text, "hide", typed->rules.hide);
	append_each(text, "fold", typed->rules.fold);
	if (text->len)
		profile->origin.selection = profile_intern(profile, g_strchug(text->str));
}
