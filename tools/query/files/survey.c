#include "tools/query/files/survey.h"

#include "libsample/units/times.h"
#include "tools/profile/buckets.h"
#include "tools/profile/counters.h"
#include "tools/profile/waiting.h"

typedef struct {
	TimeRange held; /* { 0, 0 } while no file has times */
	uint64_t resolution;
	GPtrArray *headers; /* one for each run in the range */
} Survey;

static void survey_clear(Survey *survey)
{
	g_ptr_array_unref(survey->headers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

bool error_is_damage(const GError *error)
{
	return g_error_matches(error, STORE_ERROR, STORE_ERROR_DAMAGED) ||
	       g_error_matches(error, STORE_ERROR, STORE_ERROR_FOREIGN) ||
	       g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_IO);
}

static void note_header(Survey *survey, const Header *header)
{
	survey->resolution = MAX(survey->resolution, header->resolution);
	GPtrArray *headers = survey->headers;
	const Header *last = headers->len ? headers->pdata[headers->len - 1] : NULL;
	if (!last || memcmp(last->uuid, header->uuid, UUID_SIZE) != 0)
		g_ptr_array_add(headers, (void *)header);
}

static bool fail_for_range(const Survey *survey, const Selection *selection, const char *source,
			   GError **error)
{
	g_autoptr(GString) text = g_string_new("no samples");
	g_autofree char *since =
		selection->since == INT64_MIN ? NULL : time_format(selection->since);
	g_autofree char *until =
		selection->until == INT64_MAX ? NULL : time_format(selection->until);
	if (since)
		g_string_append_printf(text, until ? " from %s" : " since %s", since);
	if (until)
		g_string_append_printf(text, since ? " to %s" : " before %s", until);
	if (survey->held.end) {
		g_autofree char *start = time_format(survey->held.start);
		g_autofree char *end = time_format(survey->held.end);
		bool in_gap = selection->since > survey->held.start &&
			      selection->until < survey->held.end;
		g_string_append_printf(text, "\n%s holds %s to %s%s.", source, start, end,
				       in_gap ? ", but nothing was sampling then" : "");
	} else {
		g_string_append_printf(text, "\nThe samples in %s have no times.", source);
	}
	g_set_error_literal(error, QUERY_ERROR, QUERY_ERROR_RANGE, text->str);
	return false;
}

static const char *advice_for(const char *typed)
{
	g_autofree char *event = g_ascii_strdown(typed, -1);
	if (g_strv_contains((const char *[]){ WALL_EVENT, OFF_CPU_EVENT, NULL }, event))
		return "\nRecord with --off-cpu to keep the time spent blocked.";
	if (g_strv_contains((const char *[]){ ALLOC_EVENT, LIVE_EVENT, PEAK_EVENT, NULL }, event))
		return "\nRecord with --alloc to keep allocations.";
	return g_str_equal(event, GROWTH_EVENT) ? "\nRecord with --growth to keep that." : "";
}

static bool fail_for_event(const Survey *survey, const char *event, const char *source,
			   GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for (size_t i = 0; i < survey->headers->len; i++) {
		const Header *header = survey->headers->pdata[i];
		for (size_t counter = 0; counter < header->counter_count; counter++) {
			const char *name = counter_event_name(&header->counters[counter]);
			if (name &&
			    !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
				g_ptr_array_add(names, (char *)name);
		}
	}
	g_ptr_array_add(names, NULL);
	g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_EVENT, "%s has no event '%s', only %s%s",
		    source, event, list, advice_for(event));
	return false;
}

/*
 * A NULL `event` stands for all that are shown when none is named. False when no counter is of that
 * event.
 */
static bool add_event(const Survey *survey, const char *event, Profile *profile)
{
	bool is_wall = event && g_ascii_strcasecmp(event, WALL_EVENT) == 0;
	bool found = false;
	for (size_t i = 0; i < survey->headers->len; i++) {
		const Header *header = survey->headers->pdata[i];
		for (uint32_t index = 0; index < header->counter_count; index++) {
			const CounterInfo *counter = &header->counters[index];
			if (is_wall ? !counter_is_off_cpu(counter)
				    : !counter_is_of_event(header, index, event))
				continue;
			found = true;
			if (is_wall)
				profile_add_wall_event(profile);
			else
				profile_add_counter_event(profile, counter);
		}
	}
	return found;
}

static bool add_events(const Survey *survey, const Selection *selection, Profile *profile,
		       GError **error)
{
	for (char **event = selection->events; event && *event; event++)
		if (!add_event(survey, *event, profile))
			return fail_for_event(survey, *event, profile->origin.source, error);
	if (selection->events || add_event(survey, NULL, profile))
		return true;
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_EVENT, "%s has no events",
		    profile->origin.source);
	return false;
}

static void set_times(const Survey *survey, const Selection *selection, Profile *profile)
{
	if (survey->held.end) {
		TimeRange range = time_range_in_slots(
			(TimeRange){ selection->since, selection->until }, survey->resolution);
		profile->start = MAX(survey->held.start, range.start);
		profile->end = MAX(MIN(survey->held.end, range.end), profile->start);
	}
	profile_set_resolution(profile, survey->resolution);
}

/* A file that cannot be opened is an error if no other can, or if it is not just damaged. */
static bool check_unreadable(const ReadPlan *plan, size_t index, bool all_are, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Reader) reader = read_plan_reader(plan, index, &failure);
	if (reader || (!all_are && error_is_damage(failure)))
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

bool survey_plan(const ReadPlan *plan, const Selection *selection, Profile *profile, GError **error)
{
	g_auto(Survey) survey = { .held = plan->span, .headers = g_ptr_array_new() };
	for (size_t i = 0; i < plan->part_count; i++)
		if (plan->parts[i].header)
			note_header(&survey, plan->parts[i].header);
	bool none_opens = !survey.headers->len && plan->part_count == plan->file_count;
	for (size_t i = 0; i < plan->part_count; i++)
		if (!plan->parts[i].header && !check_unreadable(plan, i, none_opens, error))
			return false;

	const char *source = profile->origin.source;
	if (!plan->file_count) {
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_EMPTY, "%s holds no samples", source);
		return false;
	}
	if (!survey.headers->len)
		return fail_for_range(&survey, selection, source, error);
	if (!add_events(&survey, selection, profile, error))
		return false;
	set_times(&survey, selection, profile);
	return query_check_buckets(profile, error);
}
