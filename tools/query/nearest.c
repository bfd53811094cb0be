#include "tools/query/nearest.h"

#include "libsample/cgroup/cgroup_path.h"
#include "tools/profile/builder.h"

enum {
	MOST_SHOWN = 5,
	COMPARED_LENGTH = 96,
};

/*
 * Asks for the same range and events, without filters. Stacks serve only to list names, so a
 * subsample will do.
 */
static Profile *ask_unfiltered(QuerySource *source, const Query *query,
			       const ProgressCallback *on_progress)
{
	const Selection *own = &query->selection;
	Query all = { { .since = own->since, .until = own->until, .events = own->events },
		      .detail.flags = DETAIL_HOST | DETAIL_COMM | DETAIL_EXECUTABLE |
				      DETAIL_CGROUP | DETAIL_SERVICE,
		      .accuracy = own->focus ? ACCURACY_ESTIMATE : ACCURACY_DEFAULT };
	all.detail.flags |= own->focus ? DETAIL_STACKS : own->images ? 0 : DETAIL_WITHOUT_CODE;
	return source->answer(source, &all, on_progress, NULL);
}

static const char *container_of(Profile *profile, const char *cgroup)
{
	CgroupIds ids = cgroup_ids(cgroup);
	return *ids.container ? profile_intern(profile, ids.container) : NULL;
}

static const char *text_of_thread(Profile *profile, const ProfileThread *thread, SampleText text)
{
	const ProfileProcess *process = &profile->processes[thread->process];
	switch (text) {
	case TEXT_HOST:
		return process->host;
	case TEXT_COMM:
		return thread->comm;
	case TEXT_PROCESS:
		return process->executable;
	case TEXT_CGROUP:
		return thread->cgroup;
	case TEXT_SERVICE:
		return thread->service;
	default:
		return container_of(profile, thread->cgroup);
	}
}

/* A set of the profile's strings. */
static GHashTable *list_values(Profile *profile, SampleText text)
{
	GHashTable *values = g_hash_table_new(NULL, NULL);
	if (text == TEXT_SYMBOL)
		for (uint32_t i = 0; i < profile->function_count; i++)
			g_hash_table_add(values, (char *)profile_function_name(profile, i));
	else if (text == TEXT_IMAGE)
		for (uint32_t i = 0; i < profile->image_count; i++)
			g_hash_table_add(values, (char *)profile->images[i].info.path);
	else
		for (uint32_t i = 0; i < profile->thread_count; i++)
			g_hash_table_add(values, (char *)text_of_thread(
							 profile, &profile->threads[i], text));
	g_hash_table_remove(values, NULL);
	return values;
}

/* The fewest edits that make the pattern some part of the value, in any letter case. */
static unsigned distance_between(const char *pattern, const char *value)
{
	size_t length = MIN(strlen(pattern), COMPARED_LENGTH);
	unsigned edits[COMPARED_LENGTH + 1], best = length;
	for (size_t i = 0; i <= length; i++)
		edits[i] = i;
	for (; *value; value++) {
		unsigned diagonal = 0;
		for (size_t i = 1; i <= length; i++) {
			bool differs = g_ascii_tolower(pattern[i - 1]) != g_ascii_tolower(*value);
			unsigned fewest = MIN(diagonal + differs, MIN(edits[i], edits[i - 1]) + 1);
			diagonal = edits[i];
			edits[i] = fewest;
		}
		best = MIN(best, edits[length]);
	}
	return best;
}

typedef struct {
	const char *value;
	unsigned distance;
} Neighbour;

static int compare_neighbours(const void *left, const void *right)
{
	const Neighbour *a = left, *b = right;
	return (int)a->distance - (int)b->distance ?:
		(int)strlen(a->value) - (int)strlen(b->value) ?: strcmp(a->value, b->value);
}

static bool has_function(Profile *profile, char *const *patterns)
{
	for (uint32_t i = 0; i < profile->function_count; i++) {
		Symbol symbol = profile_symbol(profile, profile_function_symbol(profile, i));
		for (char *const *pattern = patterns; *pattern; pattern++)
			if (symbol_is_named_by(symbol, *pattern))
				return true;
	}
	return false;
}

static void describe_filter(GString *text, Profile *profile, const TextFilter *filter,
			    char *const *patterns)
{
	if (filter->text == TEXT_SYMBOL && has_function(profile, patterns))
		return;
	g_autoptr(GHashTable) values = list_values(profile, filter->text);
	g_autoptr(GArray) neighbours = g_array_new(FALSE, FALSE, sizeof(Neighbour));
	GHashTableIter each;
	g_hash_table_iter_init(&each, values);
	for (const char *value; g_hash_table_iter_next(&each, (void **)&value, NULL);) {
		if (any_matches(patterns, filter->matches, value))
			return;
		g_array_append_val(neighbours,
				   ((Neighbour){ value, distance_between(*patterns, value) }));
	}
	g_array_sort(neighbours, compare_neighbours);
	g_string_append(text, text->len ? " " : "");
	if (!neighbours->len)
		g_string_append_printf(text, "No sample has a %s.", filter->flag);
	else
		g_string_append_printf(text, "Nearest to --%s %s:", filter->flag, *patterns);
	size_t count = MIN(neighbours->len, MOST_SHOWN);
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(
			text, " %.*s%s",
			filter->text == TEXT_CONTAINER ? CONTAINER_ID_SHOWN : INT_MAX,
			g_array_index(neighbours, Neighbour, i).value, i + 1 < count ? "," : ".");
	if (count && strchr(*patterns, ','))
		g_string_append_printf(text,
				       " A comma is part of the name: for several, repeat --%s.",
				       filter->flag);
}

char *nearest_describe(QuerySource *source, const Query *query, const ProgressCallback *on_progress)
{
	g_autoptr(Profile) profile = NULL;
	GString *text = g_string_new(NULL);
	for (const TextFilter *filter = text_filters; filter->matches; filter++) {
		GStrv patterns = selection_patterns(&query->selection, filter);
		if (!patterns || !*patterns || filter->excludes)
			continue;
		if (!(profile = profile ?: ask_unfiltered(source, query, on_progress)))
			break;
		describe_filter(text, profile, filter, patterns);
	}
	return g_string_free(text, !text->len);
}
