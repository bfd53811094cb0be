#include "tools/views/web/bands.h"

#include "tools/cli/printable.h"
#include "tools/formats/export/html_data.h"
#include "tools/profile/buckets.h"

enum {
	MOST_BANDS = 8
};

typedef struct {
	const char *name;
	/* The sum of its values' squares, so that a short spike counts as well as steady use. */
	double prominence;
	double values[BANDS_MOST_STEPS];
} Band;

struct Bands {
	const Profile *profile;
	size_t steps;
	int64_t sampled[BANDS_MOST_STEPS];
	GPtrArray *all;
	GHashTable *by_name;
};

Bands *bands_new(const Profile *profile)
{
	Bands *bands = g_new(Bands, 1);
	*bands = (Bands){ profile, MIN(profile_bucket_count(profile), BANDS_MOST_STEPS),
			  .all = g_ptr_array_new_with_free_func(g_free),
			  .by_name = g_hash_table_new(NULL, NULL) };
	for (size_t step = 0; step < bands->steps; step++)
		bands->sampled[step] = profile_sampled_time(profile, profile_bucket(profile, step));
	return bands;
}

void bands_free(Bands *bands)
{
	g_ptr_array_unref(bands->all);
	g_hash_table_unref(bands->by_name);
	g_free(bands);
}

void bands_add(Bands *bands, const char *name, size_t step, double value)
{
	if (step >= bands->steps)
		return;
	Band *band = g_hash_table_lookup(bands->by_name, name);
	if (!band) {
		band = g_new0(Band, 1);
		band->name = name;
		g_ptr_array_add(bands->all, band);
		g_hash_table_insert(bands->by_name, (void *)name, band);
	}
	band->prominence += value * (2 * band->values[step] + value);
	band->values[step] += value;
}

void bands_leave_gap(Bands *bands, size_t step)
{
	if (step < bands->steps)
		bands->sampled[step] = 0;
}

static int most_prominent_first(const void *a, const void *b)
{
	const Band *left = *(Band *const *)a, *right = *(Band *const *)b;
	return (left->prominence < right->prominence) - (left->prominence > right->prominence);
}

/*
 * Sums the bands from `first` up to `end` into one, which has a name only if it is a single band.
 */
static json_object *describe_sum(const Bands *bands, guint first, guint end)
{
	Band *const *all = (Band *const *)bands->all->pdata;
	const char *text = end - first == 1 ? all[first]->name : NULL;
	g_autofree char *name = text ? text_as_printable(text) : NULL;
	json_object *band = json_object_new_object();
	json_set_text(band, "name", name);
	json_object *values = json_set_array(band, "values");
	for (size_t step = 0; step < bands->steps; step++) {
		double sum = 0;
		for (guint i = first; i < end; i++)
			sum += all[i]->values[step];
		json_object_array_add(values, json_object_new_double(sum));
	}
	return band;
}

json_object *bands_describe(Bands *bands, Measure measure)
{
	json_object *track = json_object_new_object();
	json_set_text(track, "name", measure.name);
	json_set_text(track, "unit", measure.unit);
	json_set_text(track, "key", measure.key);
	json_set(track, "isLevel", json_object_new_boolean(measure.is_level));
	json_set(track, "estimated", json_object_new_boolean(measure.estimated));
	html_set_time(track, "start", profile_bucket(bands->profile, 0).start);
	html_set_time(track, "step", bands->profile->detail.bucket_length);
	json_object *sampled = json_set_array(track, "sampled");
	for (size_t step = 0; step < bands->steps; step++)
		json_object_array_add(sampled, json_object_new_int64(bands->sampled[step]));

	g_ptr_array_sort(bands->all, most_prominent_first);
	json_object *list = json_set_array(track, "bands");
	guint count = bands->all->len;
	for (guint i = 0; i < MIN(count, MOST_BANDS); i++)
		json_object_array_add(list,
				      describe_sum(bands, i, i + 1 < MOST_BANDS ? i + 1 : count));
	return track;
}
