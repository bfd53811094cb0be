#include "tools/views/diff/comparison.h"

#include "tools/profile/buckets.h"
#include "tools/profile/counters.h"
#include "tools/query/query.h"
#include "tools/views/diff/matching.h"
#include "tools/views/diff/source_lines.h"

#include <math.h>

/*
 * The relative error that is added to each side's mean. The runs of a recording share the state of
 * the machine, so repeating cannot average it out.
 */
#define DRIFT 0.005

Detail comparison_detail(const CompareBy *by)
{
	Detail detail = keys_grouping_detail(&by->keys, by->inclusive || by->for_gate);
	/* The old binary is often gone, and then all inlined calls would look new. */
	detail.flags &= ~DETAIL_INLINES;
	detail.flags |= DETAIL_RUN | DETAIL_FIRST_EVENT;
	detail.most_buckets = OBSERVATIONS_MOST_SLICES;
	return detail;
}

/*
 * A timer measures a run's whole time to within a sample, and only the split among rows is left to
 * chance. This smaller variance is used only for repeated runs, where the t-test catches other
 * noise.
 */
static double sampling_variance(const Comparison *comparison, const Observations *observations,
				Estimate estimate)
{
	const Profile *profile = observations->profile;
	double samples = (double)MAX(estimate.samples, 1);
	double all = (double)profile->events[observations->event].total.samples +
		     (double)profile->coverage.unselected;
	double variance = samples;
	if (comparison->repeated && g_strcmp0(comparison_event(comparison)->unit, "ns") == 0)
		variance = MIN(samples, samples * (1 - samples / MAX(all, samples)) +
						observations->part_count);
	if (profile->precision.estimated)
		variance = samples * MAX(profile->precision.samples_per_draw, 1);
	return pow(estimate.mean / samples, 2) * variance + pow(DRIFT * estimate.mean, 2);
}

static void estimate_sides(const Comparison *comparison, Change *change, const Weight *parts)
{
	change->before = observations_estimate(&comparison->before, parts);
	change->after =
		observations_estimate(&comparison->after, parts + comparison->before.part_count);
}

/* If an outlier pulls the mean one way and the logarithms go the other, nothing is proven. */
static double p_value_of_parts(const Comparison *comparison, const Change *change,
			       const Weight *parts)
{
	bool grew = change_amount(change) > 0;
	if (comparison->interleaved)
		return observations_paired_p_value(&comparison->before, parts, &comparison->after,
						   parts + comparison->before.part_count, grew);
	Moments before = change->before.logarithms, after = change->after.logarithms;
	return (after.mean > before.mean) == grew ? welch_p_value(before, after) : 1;
}

/* Sets the change's p-value. `share` is the part of the significance level that it gets. */
static void test(const Comparison *comparison, Change *change, const Weight *parts, double share)
{
	double of_sampling = normal_p_value(
		change_amount(change),
		sampling_variance(comparison, &comparison->before, change->before) +
			sampling_variance(comparison, &comparison->after, change->after));
	double p_value = fmax(p_value_of_parts(comparison, change, parts), of_sampling);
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
			    : keys_compare(&comparison->by.keys, a->values, b->values);
}

static void find_changes(Comparison *comparison)
{
	g_autoptr(Matching) matching = matching_new(comparison);
	uint32_t count = matching_count(matching);
	Change *total = &comparison->total;
	estimate_sides(comparison, total, matching_totals(matching));
	comparison->repeated =
		total->before.logarithms.count > 1 || total->after.logarithms.count > 1;
	test(comparison, total, matching_totals(matching), 0.5);

	g_autofree Change *changes = g_new0(Change, count);
	double all_rows = 0;
	for (uint32_t i = 0; i < count; i++) {
		changes[i] = matching_change(matching, i);
		estimate_sides(comparison, &changes[i], matching_weights(matching, i));
		all_rows += changes[i].before.mean + changes[i].after.mean;
	}
	for (uint32_t i = 0; i < count; i++) {
		double size = changes[i].before.mean + changes[i].after.mean;
		/* For a gate, functions that only call others are grouped too. */
		if (size <= 0 && !changes[i].before.samples && !changes[i].after.samples)
			continue;
		test(comparison, &changes[i], matching_weights(matching, i), 0.5 * size / all_rows);
		g_array_append_val(comparison->changes, changes[i]);
	}
	g_array_sort_with_data(comparison->changes, compare_changes, comparison);
}

static bool find_event(const Profile *profile, const char *side, const char *name, uint32_t *index,
		       GError **error)
{
	for (*index = 0; *index < profile->event_count; ++*index)
		if (g_str_equal(profile->events[*index].name, name) &&
		    (profile->events[*index].total.value || profile->events[*index].is_level))
			return true;
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_EMPTY,
		    "nothing to compare: %s, in %s, has no %ssamples of %s", side,
		    profile->origin.source, profile->coverage.unselected ? "selected " : "", name);
	return false;
}

static bool is_from(const Profile *profile, const char *collector)
{
	return g_strcmp0(profile->origin.collector, collector) == 0;
}

/*
 * Whether the runs alternated, as `tally compare` records them: as many on each side, on one
 * machine, over the same time.
 */
static bool are_interleaved(const Profile *before, const Profile *after)
{
	return is_from(before, "record") && is_from(after, "record") && before->run_count > 1 &&
	       before->run_count == after->run_count &&
	       g_strcmp0(before->origin.host, after->origin.host) == 0 &&
	       MAX(before->start, after->start) + (int64_t)before->origin.resolution <
		       MIN(before->end, after->end);
}

Comparison *comparison_new(Profile *before, Profile *after, const CompareBy *by, GError **error)
{
	if (!before->inclusive_sums)
		profile_lead_with_sampled_event(before);
	const char *name = before->event_count ? before->events[0].name : "any event";
	uint32_t before_event, after_event;
	if (!find_event(before, "the baseline", name, &before_event, error) ||
	    !find_event(after, "the new profile", name, &after_event, error) ||
	    (keys_find(&by->keys, KEY_FILE) >= 0 && !source_lines_check(before, after, error)))
		return NULL;

	/* A level is of one moment, so the lengths of the ranges do not matter. */
	bool by_time = (by->by_time || (is_from(before, "daemon") && is_from(after, "daemon"))) &&
		       !before->events[before_event].is_level && profile_bucket_count(before) &&
		       profile_bucket_count(after);
	Comparison *comparison = g_new(Comparison, 1);
	*comparison = (Comparison){ .by = *by,
				    .interleaved = !by_time && are_interleaved(before, after),
				    .before = observations_make(before, before_event, by_time),
				    .after = observations_make(after, after_event, by_time),
				    .changes = g_array_new(FALSE, TRUE, sizeof(Change)),
				    .texts = g_string_chunk_new(1 << 16) };
	if (by->shares) {
		observations_use_shares(&comparison->before);
		observations_use_shares(&comparison->after);
	}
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

Amount comparison_amount(const Comparison *comparison, double value)
{
	if (!comparison->by.shares)
		return amount_of(value, comparison_unit(comparison));
	Amount amount;
	g_snprintf(amount.text, sizeof amount.text, "%.1f%%", value);
	return amount;
}
