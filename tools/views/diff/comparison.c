#include "tools/views/diff/comparison.h"

#include "tools/profile/buckets.h"
#include "tools/profile/counters.h"
#include "tools/profile/grouping.h"
#include "tools/profile/intern_table.h"
#include "tools/query/query.h"
#include "tools/views/diff/path_tails.h"

#include <math.h>

/* The runs of a recording share the state of the machine, so repeating cannot average it out. */
#define DRIFT 0.005

Detail comparison_detail(const Keys *keys, bool inclusive)
{
	Detail detail = keys_grouping_detail(keys, inclusive);
	/* The old binary is often gone, and then all inlined calls would look new. */
	detail.flags &= ~DETAIL_INLINES;
	detail.flags |= DETAIL_RUN | DETAIL_FIRST_EVENT;
	detail.most_buckets = SERIES_MOST_SLICES;
	return detail;
}

/*
 * An item of `matched` is the key values that it is found by, those that are shown, and then a
 * weight for each part of before and of after.
 */
static KeyValue *shown_values_of(const InternTable *matched, uint32_t index)
{
	return (KeyValue *)((char *)intern_table_item(matched, index) + matched->key_size);
}

static Weight *weights_of(const InternTable *matched, uint32_t index)
{
	return (Weight *)((char *)shown_values_of(matched, index) + matched->key_size);
}

static bool is_path(Key key, KeyValue value)
{
	return (key == KEY_IMAGE || key == KEY_FILE) && value.text;
}

static KeyValue common_value(Comparison *comparison, const PathTails *tails, Key key,
			     KeyValue value)
{
	if (is_path(key, value))
		value.text = path_tails_get(tails, value.text);
	if (!key_is_number(key) && value.text)
		value.text = g_string_chunk_insert_const(comparison->texts, value.text);
	return value;
}

/* A script's function stays the same when its file is deployed elsewhere, or is edited above it. */
static KeyValue lasting_value(Comparison *comparison, Key key, KeyValue value)
{
	if (key != KEY_DEFINITION || !value.text)
		return value;
	const char *name = path_last_part(value.text), *line = strrchr(name, ':');
	g_autofree char *file = g_strndup(name, line ? (size_t)(line - name) : strlen(name));
	value.text = g_string_chunk_insert_const(comparison->texts, file);
	return value;
}

static Grouping *group_side(const Comparison *comparison, const Series *series, PathTails *tails)
{
	const Keys *keys = &comparison->keys;
	GroupColumns columns = { series->part_count, series_part_of, series };
	Grouping *grouping =
		profile_group_in_columns(series->profile, keys, comparison->inclusive, &columns);
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	for (size_t rank = 0; rank < grouping_count(grouping); rank++) {
		const KeyValue *values = grouping_get(grouping, rank).values;
		for (size_t i = 0; i < keys->count; i++)
			if (is_path(keys->keys[i], values[i]))
				g_ptr_array_add(paths, (char *)values[i].text);
	}
	path_tails_add_side(tails, paths);
	return grouping;
}

/* Gives the estimate of the side's total. */
static Estimate add_side(Comparison *comparison, const Series *series, const Grouping *grouping,
			 const PathTails *tails, InternTable *matched)
{
	const Keys *keys = &comparison->keys;
	size_t first_part = series == &comparison->before ? 0 : comparison->before.part_count;
	Weight totals[SERIES_MOST_PARTS] = { 0 };
	for (size_t rank = 0; rank < grouping_count(grouping); rank++) {
		Group group = grouping_get(grouping, rank);
		KeyValue values[KEY_COUNT], lasting[KEY_COUNT];
		for (size_t i = 0; i < keys->count; i++) {
			values[i] = common_value(comparison, tails, keys->keys[i], group.values[i]);
			lasting[i] = lasting_value(comparison, keys->keys[i], values[i]);
		}
		uint32_t index = intern_table_add(matched, lasting);
		memcpy(shown_values_of(matched, index), values, matched->key_size);
		Weight *weights = weights_of(matched, index) + first_part;
		for (uint32_t part = 0; part < series->part_count; part++) {
			weight_add(&weights[part], group.total[part]);
			weight_add(&totals[part], group.self[part]);
		}
	}
	return series_estimate(series, totals);
}

/*
 * A timer counts a run's time to within a sample, and only shares it out by chance. That is relied
 * on only where Welch's test is there to catch the rest.
 */
static double sampling_variance(const Comparison *comparison, const Series *series,
				Estimate estimate)
{
	const Profile *profile = series->profile;
	double samples = (double)MAX(estimate.samples, 1);
	double all = (double)profile->events[series->event].total.samples +
		     (double)profile->coverage.unselected;
	double variance = samples;
	if (comparison->repeated && g_strcmp0(comparison_event(comparison)->unit, "ns") == 0)
		variance = MIN(samples,
			       samples * (1 - samples / MAX(all, samples)) + series->part_count);
	if (profile->precision.estimated)
		variance = samples * MAX(profile->precision.samples_per_draw, 1);
	return pow(estimate.mean / samples, 2) * variance + pow(DRIFT * estimate.mean, 2);
}

/* `share` is its part of the significance level. */
static void test(const Comparison *comparison, Change *change, double share)
{
	Estimate before = change->before, after = change->after;
	double of_sampling =
		normal_p_value(change_amount(change),
			       sampling_variance(comparison, &comparison->before, before) +
				       sampling_variance(comparison, &comparison->after, after));
	/* One outlier can pull the mean against the rest. */
	bool agree =
		(after.logarithms.mean > before.logarithms.mean) == (change_amount(change) > 0);
	double p_value =
		fmax(agree ? welch_p_value(before.logarithms, after.logarithms) : 1, of_sampling);
	change->p_value = share > 0 ? MIN(p_value / share, 1) : 1;
	change->beyond_sampling_error = of_sampling < share * SIGNIFICANCE_LEVEL;
}

static int compare_changes(const void *left, const void *right, void *context)
{
	const Comparison *comparison = context;
	const Change *a = left, *b = right;
	if (comparison->repeated && change_stands_out(a) != change_stands_out(b))
		return change_stands_out(a) ? -1 : 1;
	double of_a = fabs(change_amount(a)), of_b = fabs(change_amount(b));
	return of_a != of_b ? (of_a < of_b) - (of_a > of_b)
			    : keys_compare(&comparison->keys, a->values, b->values);
}

static void find_changes(Comparison *comparison)
{
	const Series *before = &comparison->before, *after = &comparison->after;
	size_t key_size = comparison->keys.count * sizeof(KeyValue);
	g_auto(InternTable) matched = intern_table_make(
		2 * key_size + (before->part_count + after->part_count) * sizeof(Weight), key_size);
	Change *total = &comparison->total;
	g_autoptr(PathTails) tails = path_tails_new();
	g_autoptr(Grouping) of_before = group_side(comparison, before, tails);
	g_autoptr(Grouping) of_after = group_side(comparison, after, tails);
	total->before = add_side(comparison, before, of_before, tails, &matched);
	total->after = add_side(comparison, after, of_after, tails, &matched);
	comparison->repeated =
		total->before.logarithms.count > 1 || total->after.logarithms.count > 1;
	test(comparison, total, 0.5);

	g_array_set_size(comparison->changes, matched.count);
	double all_rows = 0;
	for (uint32_t i = 0; i < matched.count; i++) {
		Change *change = &g_array_index(comparison->changes, Change, i);
		memcpy(change->values, shown_values_of(&matched, i), key_size);
		change->before = series_estimate(before, weights_of(&matched, i));
		change->after =
			series_estimate(after, weights_of(&matched, i) + before->part_count);
		all_rows += change->before.mean + change->after.mean;
	}
	for (uint32_t i = 0; i < matched.count; i++) {
		Change *change = &g_array_index(comparison->changes, Change, i);
		test(comparison, change,
		     0.5 * (change->before.mean + change->after.mean) / all_rows);
	}
	g_array_sort_with_data(comparison->changes, compare_changes, comparison);
}

static bool find_event(const Profile *profile, const char *side, const char *name, uint32_t *index,
		       GError **error)
{
	for (*index = 0; *index < profile->event_count; ++*index)
		if (g_str_equal(profile->events[*index].name, name) &&
		    profile->events[*index].total.value)
			return true;
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_EMPTY,
		    "nothing to compare: %s, in %s, has no %ssamples of %s", side,
		    profile->origin.source, profile->coverage.unselected ? "selected " : "", name);
	return false;
}

static bool is_daemons(const Profile *profile)
{
	return g_strcmp0(profile->origin.collector, "daemon") == 0;
}

Comparison *comparison_new(Profile *before, Profile *after, const Keys *keys, bool inclusive,
			   bool by_time, GError **error)
{
	if (!before->inclusion)
		profile_lead_with_sampled_event(before);
	const char *name = before->event_count ? before->events[0].name : "any event";
	uint32_t before_event, after_event;
	if (!find_event(before, "the baseline", name, &before_event, error) ||
	    !find_event(after, "the new profile", name, &after_event, error))
		return NULL;

	by_time = (by_time || (is_daemons(before) && is_daemons(after))) &&
		  profile_bucket_count(before) && profile_bucket_count(after);
	Comparison *comparison = g_new(Comparison, 1);
	*comparison = (Comparison){ .keys = *keys,
				    .inclusive = inclusive,
				    .before = series_make(before, before_event, by_time),
				    .after = series_make(after, after_event, by_time),
				    .changes = g_array_new(FALSE, TRUE, sizeof(Change)),
				    .texts = g_string_chunk_new(1 << 16) };
	comparison->after.unit = comparison->before.unit;
	comparison->after.sample_value = comparison->before.sample_value;
	find_changes(comparison);
	return comparison;
}

void comparison_free(Comparison *comparison)
{
	g_array_unref(comparison->changes);
	g_string_chunk_free(comparison->texts);
	g_free(comparison);
}
