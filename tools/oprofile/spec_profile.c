#include "tools/oprofile/spec_profile.h"

#include "tools/profile/pattern.h"
#include "tools/select/reading.h"

#define TIMER "cpu-clock"

static void append(GStrv *list, char *member)
{
	size_t length = *list ? g_strv_length(*list) : 0;
	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = member;
	(*list)[length + 1] = NULL;
}

/* Samples know a file by its real path, and the kernel by one name. */
static char *image_pattern(const char *word)
{
	g_autofree char *name = g_path_get_basename(word);
	if (g_str_equal(name, "kallsyms") || g_str_equal(name, "no-vmlinux") ||
	    g_str_has_prefix(name, "vmlinux"))
		return g_strdup("[kernel]");
	if (!strchr(word, '/') || word[0] == '*')
		return g_strdup(word);
	char *real = realpath(word, NULL);
	return real ? real : g_canonicalize_filename(word, NULL);
}

static void append_images(GStrv *list, const GPtrArray *words)
{
	for (size_t i = 0; i < words->len; i++)
		append(list, image_pattern(words->pdata[i]));
}

static bool is_program(const Profile *survey, const char *word)
{
	g_autofree char *pattern = image_pattern(word);
	for (uint32_t i = 0; i < survey->process_count; i++) {
		const char *path = survey->processes[i].executable;
		if (path && path_matches(pattern, path))
			return true;
	}
	return false;
}

/*
 * If all words name programs, their processes are selected, libraries included. Otherwise the words
 * select just those images.
 */
static void select_named(Selection *selection, const Profile *survey, const GPtrArray *words)
{
	bool programs = true;
	for (size_t i = 0; i < words->len; i++)
		programs &= is_program(survey, words->pdata[i]);
	append_images(programs ? &selection->processes : &selection->images, words);
}

static GArray *ids_of(const GArray *numbers)
{
	GArray *ids = numbers->len ? g_array_new(false, false, sizeof(uint32_t)) : NULL;
	for (size_t i = 0; i < numbers->len; i++)
		g_array_append_vals(ids, &(uint32_t){ g_array_index(numbers, uint64_t, i) }, 1);
	return ids;
}

static bool allows(const GArray *numbers, uint64_t number)
{
	for (size_t i = 0; i < numbers->len; i++)
		if (g_array_index(numbers, uint64_t, i) == number)
			return true;
	return numbers->len == 0;
}

/*
 * `word` may name the event with or without its unit mask. A name for cycles also matches the
 * timer, which stands in for them.
 */
static bool is_event(const char *word, const ProfileEvent *event)
{
	g_autofree char *name = g_strndup(event->name, strcspn(event->name, ":"));
	g_autofree char *lower = g_ascii_strdown(word, -1);
	const char *const cycles[] = { "cpu_clk_unhalted", "cpu_cycles", "cycles", NULL };
	return g_ascii_strcasecmp(word, name) == 0 || g_ascii_strcasecmp(word, event->name) == 0 ||
	       (g_str_equal(name, TIMER) && g_strv_contains(cycles, lower));
}

static void select_events(Selection *selection, const Profile *survey, const ProfileSpec *spec)
{
	const GPtrArray *words = spec->words[SPEC_EVENT];
	for (const ProfileEvent *event = survey->events;
	     event < survey->events + survey->event_count; event++) {
		bool named = words->len == 0;
		for (size_t i = 0; i < words->len; i++)
			named |= is_event(words->pdata[i], event);
		if (named && allows(spec->numbers[SPEC_COUNT], event->period) &&
		    allows(spec->numbers[SPEC_UNIT_MASK], event->unit_mask))
			append(&selection->events, g_strdup(event->name));
	}
}

/* `survey` has the whole session's events and programs. */
static void select_by_spec(Selection *selection, const Profile *survey, const ProfileSpec *spec,
			   bool programs_only)
{
	select_named(selection, survey, spec->words[SPEC_BARE]);
	select_named(selection, survey, spec->words[SPEC_IMAGE]);
	append_images(&selection->excluded_processes, spec->words[SPEC_IMAGE_EXCLUDE]);
	append_images(&selection->images, spec->words[SPEC_LIB_IMAGE]);
	append_images(&selection->excluded_images, spec->words[SPEC_LIB_IMAGE_EXCLUDE]);
	programs_only &= !selection->images;
	for (uint32_t i = 0; programs_only && i < survey->process_count; i++)
		if (survey->processes[i].executable)
			append(&selection->images, g_strdup(survey->processes[i].executable));
	selection->cpus = ids_of(spec->numbers[SPEC_CPU]);
	selection->pids = ids_of(spec->numbers[SPEC_TGID]);
	selection->tids = ids_of(spec->numbers[SPEC_TID]);
	select_events(selection, survey, spec);
}

static void *fail_empty(const char *because, GError **error)
{
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "no samples %s", because);
	return NULL;
}

OldSession *spec_session_open(const Command *command, const SessionOptions *options,
			      const ProfileSpec *spec, GError **error)
{
	g_autoptr(OldSession) session = old_session_open(command, options, spec, error);
	if (!session || !reading_choose(command, session->select, error))
		return NULL;
	session->store = query_store_open(&session->select->location, error);
	Query query = select_options_query(session->select, (Detail){ .flags = DETAIL_EXECUTABLE });
	g_autoptr(Profile) survey =
		session->store ? reading_ask(command, session->store, &query, error) : NULL;
	if (!survey)
		return NULL;
	if (survey->row_count == 0)
		return fail_empty("were recorded", error);
	select_by_spec(&session->select->selection, survey, spec, options->exclude_dependent);
	if (!session->select->selection.events)
		return fail_empty("are of that event, count and unit mask", error);
	return g_steal_pointer(&session);
}

Profile *spec_session_load(const OldSession *session, unsigned detail, GError **error)
{
	Query query = select_options_query(session->select, (Detail){ .flags = detail });
	g_autoptr(Profile) profile = query_store_ask(session->store, &query, NULL, error);
	if (profile && profile->row_count == 0)
		return fail_empty("match that profile specification", error);
	return g_steal_pointer(&profile);
}

Profile *spec_profile_open(const Command *command, const SessionOptions *options,
			   const ProfileSpec *spec, unsigned detail, GError **error)
{
	g_autoptr(OldSession) session = spec_session_open(command, options, spec, error);
	return session ? spec_session_load(session, detail, error) : NULL;
}

GPtrArray *single_spec_parse(char *const *words, GError **error)
{
	g_autoptr(GPtrArray) specs = profile_specs_parse(words, error);
	if (specs && specs->len > 1) {
		usage_fail(error, "only opreport compares two profiles");
		return NULL;
	}
	return g_steal_pointer(&specs);
}
