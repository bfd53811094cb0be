#include "tools/cli/json.h"
#include "tools/cli/printable.h"
#include "tools/formats/export/html_data.h"
#include "tools/profile/buckets.h"
#include "tools/profile/counters.h"
#include "tools/profile/intern_table.h"
#include "tools/select/key_flag.h"
#include "tools/views/timeline/timeline.h"
#include "tools/views/web/question.h"

enum {
	MOST_STEPS = 300,
	MOST_BANDS = 8,
};

/* What one value of the key used in each step. */
typedef struct {
	KeyValue name;
	double prominence;
	uint64_t *values;
} Band;

static int most_prominent_first(const void *a, const void *b)
{
	double left = ((const Band *)a)->prominence, right = ((const Band *)b)->prominence;
	return (left < right) - (left > right);
}

static void band_clear(void *band)
{
	g_free(((Band *)band)->values);
}

/* Squares are summed, so that a short spike earns a band as well as steady use does. */
static GArray *find_bands(Profile *profile, Key key)
{
	size_t steps = profile_bucket_count(profile);
	g_auto(InternTable) names = intern_table_make(sizeof(KeyValue), sizeof(KeyValue));
	GArray *bands = g_array_new(FALSE, FALSE, sizeof(Band));
	g_array_set_clear_func(bands, band_clear);
	for (const ProfileRow *row = profile->rows; row < profile->rows + profile->row_count;
	     row++) {
		if (row->event != 0 || !row->time || !steps)
			continue;
		KeyValue name = key_of_row(profile, key, row);
		uint32_t index = intern_table_add(&names, &name);
		if (index == bands->len)
			g_array_append_val(bands, ((Band){ name, 0, g_new0(uint64_t, steps) }));
		Band *band = &g_array_index(bands, Band, index);
		uint64_t *value = &band->values[profile_bucket_of(profile, row)];
		double added = (double)row->weight.value;
		band->prominence += added * (2 * (double)*value + added);
		*value += row->weight.value;
	}
	g_array_sort(bands, most_prominent_first);
	return bands;
}

/* Sums the bands from `first` up to `end`. Only one alone has a name. */
static json_object *describe_bands(const GArray *bands, guint first, guint end, size_t steps)
{
	const Band *all = &g_array_index(bands, Band, 0);
	const char *text = end - first == 1 ? all[first].name.text : NULL;
	g_autofree char *name = text ? text_as_printable(text) : NULL;
	json_object *band = json_object_new_object();
	json_set_text(band, "name", name);
	json_object *values = json_set_array(band, "values");
	for (size_t step = 0; step < steps; step++) {
		uint64_t sum = 0;
		for (guint i = first; i < end; i++)
			sum += all[i].values[step];
		json_object_array_add(values, json_object_new_uint64(sum));
	}
	return band;
}

static void set_track(json_object *document, Profile *profile, Key key)
{
	json_object *track = json_object_new_object();
	json_set(document, "track", track);
	profile_lead_with_sampled_event(profile);
	json_set_text(track, "event", profile->events[0].name);
	json_set_text(track, "unit", profile->events[0].unit);
	json_set(track, "isLevel", json_object_new_boolean(profile->events[0].is_level));
	json_set(track, "estimated", json_object_new_boolean(profile->precision.estimated));
	json_set_text(track, "key", key_name(key));
	html_set_time(track, "start", profile_bucket(profile, 0).start);
	html_set_time(track, "step", profile->detail.bucket_length);

	size_t steps = profile_bucket_count(profile);
	json_object *sampled = json_set_array(track, "sampled");
	for (size_t i = 0; i < steps; i++)
		json_object_array_add(sampled, json_object_new_int64(profile_sampled_time(
						       profile, profile_bucket(profile, i))));
	g_autoptr(GArray) bands = find_bands(profile, key);
	json_object *list = json_set_array(track, "bands");
	for (guint i = 0; i < MIN(bands->len, MOST_BANDS); i++)
		json_object_array_add(
			list, describe_bands(bands, i, i + 1 < MOST_BANDS ? i + 1 : bands->len, steps));
}

static bool parse_key(const char *typed, Keys *keys, GError **error)
{
	static const char *const offered[] = { "service", "comm", "wait", NULL };
	if (typed && g_strv_contains(offered, typed))
		return keys_parse(typed, keys, error);
	g_set_error(error, USAGE_ERROR, 0, "--by must be service, comm or wait");
	return false;
}

/* The page finds out which events there are by asking, so one that is missing is no error. */
bool track_answer(const Question *question, FILE *out, GError **error)
{
	g_autofree char *by = NULL;
	const struct poptOption table[] = {
		{ .longName = "by", .argInfo = POPT_ARG_STRING, .arg = &by },
		POPT_TABLEEND,
	};
	Keys keys;
	g_autoptr(SelectOptions) options = question_parse(question, table, error);
	if (!options || !parse_key(by, &keys, error))
		return false;
	Detail detail = timeline_detail(&keys, 0);
	detail.flags |= DETAIL_FOR_PEOPLE;
	detail.most_buckets = MOST_STEPS;
	Query query = select_options_query(options, detail);

	g_autoptr(GError) failure = NULL;
	g_autoptr(Profile) profile =
		question_ask(question, question->site->store, options, &query, &failure);
	if (!profile && !g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_EVENT) &&
	    !g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_RANGE)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	g_autoptr(json_object) document = json_document_new();
	if (profile && profile->event_count && profile_bucket_count(profile))
		set_track(document, profile, keys.keys[0]);
	fputs(json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN), out);
	return true;
}
