#include "tools/views/web/site.h"

#include "tools/cli/printable.h"
#include "tools/select/reading.h"
#include "tools/views/web/flags.h"

enum {
	/* Each query or command may take 256 MB. */
	QUERIES_AT_ONCE = 2,
	COMMANDS_AT_ONCE = 2,
};

static void append_words(GString *text, const char *flag, char *const *values)
{
	for (; values && *values; values++) {
		g_autofree char *word = text_as_shell_word(*values);
		g_string_append_printf(text, "%s %s", flag, word);
	}
}

static void describe(Site *site, const SelectOptions *options, char *const *sessions)
{
	site->place_text = select_options_place_text(options);
	GString *text = g_string_new(NULL);
	append_words(text, "", sessions);
	site->sessions_text = g_string_free(text, FALSE);
	text = g_string_new(NULL);
	append_words(text, " --source-map", site->sources->maps);
	append_words(text, " --source-dir", site->sources->directories);
	site->sources_text = g_string_free(text, FALSE);
}

static Profile *survey(QueryStore *store, const Selection *initial,
		       const ProgressCallback *on_progress, GError **error)
{
	Query query = { SELECT_ALL,
			{ .flags = DETAIL_WITHOUT_CODE | DETAIL_FOR_PEOPLE },
			ACCURACY_DEFAULT };
	query.selection.labels = initial->labels;
	return query_store_ask(store, &query, on_progress, error);
}

Profile *site_survey(const Site *site, const ProgressCallback *on_progress, GError **error)
{
	return survey(site->store, &site->initial, on_progress, error);
}

static QueryStore *open_store(const Location *location, const Selection *initial, GError **error)
{
	g_autoptr(QueryStore) store = query_store_open(location, error);
	g_autoptr(Profile) held = store ? survey(store, initial, NULL, error) : NULL;
	return held ? g_steal_pointer(&store) : NULL;
}

Site *site_open(const Command *command, SelectOptions *options, struct poptOption row,
		char *const *sessions, const SourcePaths *sources, GError **error)
{
	g_autoptr(Site) site = g_new(Site, 1);
	*site = (Site){ .sources = sources,
			.initial = options->selection,
			.place = flags_new(),
			.selection = flags_new() };
	semaphore_init(&site->queries, QUERIES_AT_ONCE);
	semaphore_init(&site->commands, COMMANDS_AT_ONCE);
	if (*sessions)
		options->location.path = g_strdup(sessions[1]);
	describe(site, options, sessions);
	if (!reading_choose(command, options, error))
		return NULL;
	options->daemon = false; /* Its path is known now, and commands refuse to be given both. */
	flags_add_parsed(site->selection, site->place, row.arg);

	site->store = open_store(&options->location, &site->initial, error);
	if (!site->store || !query_store_settle_times(site->store, &site->initial, error))
		return NULL;
	Location baseline = options->location;
	baseline.path = *sessions;
	if (*sessions && !(site->baseline = open_store(&baseline, &site->initial, error)))
		return NULL;
	return g_steal_pointer(&site);
}

void site_close(Site *site)
{
	g_clear_pointer(&site->store, query_store_close);
	g_clear_pointer(&site->baseline, query_store_close);
	g_ptr_array_unref(site->place);
	g_ptr_array_unref(site->selection);
	g_free(site->place_text);
	g_free(site->sessions_text);
	g_free(site->sources_text);
	semaphore_clear(&site->queries);
	semaphore_clear(&site->commands);
	g_free(site);
}
