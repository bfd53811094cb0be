#include "tools/views/diff/series.h"

#include "tools/profile/buckets.h"
#include "tools/profile/waiting.h"

#include <math.h>

/* Waits are timed, and only shorter ones than this are sampled. */
#define WAIT_PER_SAMPLE (NS_PER_SECOND / 100)

/* One long wait is as sure as the many samples that its time would take. */
static uint64_t effective_samples(const Series *series, Weight weight)
{
	const char *event = series->profile->events[series->event].name;
	bool has_waits = g_str_equal(event, OFF_CPU_EVENT) || g_str_equal(event, WALL_EVENT);
	return has_waits ? MAX(weight.samples, weight.value / WAIT_PER_SAMPLE) : weight.samples;
}

static void measure_slices(Series *series)
{
	const Profile *profile = series->profile;
	series->part_count = MIN(profile_bucket_count(profile), SERIES_MOST_PARTS);
	for (size_t i = 0; i < profile_bucket_count(profile); i++)
		series->sizes[i % series->part_count] +=
			(double)profile_sampled_time(profile, profile_bucket(profile, i));
}

static void count_runs(Series *series)
{
	uint32_t runs = MAX(series->profile->run_count, 1);
	series->part_count = MIN(runs, SERIES_MOST_PARTS);
	for (uint32_t run = 0; run < runs; run++)
		series->sizes[run % series->part_count]++;
}

Series series_make(Profile *profile, uint32_t event, bool by_time)
{
	Series series = { .profile = profile, .event = event, .by_time = by_time };
	if (by_time)
		measure_slices(&series);
	else
		count_runs(&series);
	for (uint32_t part = 0; part < series.part_count; part++)
		series.size += series.sizes[part];
	series.size = MAX(series.size, 1);
	series.unit = by_time ? series.size : 1;
	Weight total = profile->events[event].total;
	series.sample_value = (double)total.value /
			      (double)MAX(effective_samples(&series, total), 1) *
			      (by_time ? series.part_count : 1);
	return series;
}

void series_use_shares(Series *series)
{
	const Profile *profile = series->profile;
	memset(series->sizes, 0, sizeof series->sizes);
	for (const ProfileRow *row = profile->rows; row < profile->rows + profile->row_count; row++)
		if (row->event == series->event)
			series->sizes[series_part_of(series, row)] += (double)row->weight.value;
	Weight total = profile->events[series->event].total;
	series->as_shares = true;
	series->size = (double)total.value;
	series->unit = 100;
	series->sample_value = series->unit * series->part_count / (double)MAX(total.samples, 1);
}

uint32_t series_part_of(const void *data, const ProfileRow *row)
{
	const Series *series = data;
	if (row->event != series->event)
		return NO_INDEX;
	return (series->by_time ? profile_bucket_of(series->profile, row) : row->run) %
	       series->part_count;
}

static double observe(const Series *series, const Weight *parts, uint32_t part)
{
	return (double)parts[part].value * series->unit / MAX(series->sizes[part], 1);
}

Estimate series_estimate(const Series *series, const Weight *parts)
{
	double largest = 1;
	for (uint32_t part = 0; part < series->part_count; part++)
		largest = MAX(largest, series->sizes[part]);

	double observations[SERIES_MOST_PARTS] = { 0 };
	size_t count = 0;
	Weight sum = { 0 };
	for (uint32_t part = 0; part < series->part_count; part++) {
		weight_add(&sum, parts[part]);
		/* A sliver at the edge of the range counts in the mean, but is too noisy to
		 * observe. */
		if (2 * series->sizes[part] >= largest)
			observations[count++] = observe(series, parts, part);
	}
	Estimate estimate = { .mean = (double)sum.value * series->unit / series->size,
			      .deviation = sqrt(moments_of(observations, count).variance),
			      .samples = effective_samples(series, sum) };
	for (size_t i = 0; i < count; i++)
		observations[i] = log(observations[i] + series->sample_value);
	estimate.logarithms = moments_of(observations, MAX(count, 1));
	return estimate;
}

double series_paired_p_value(const Series *before, const Weight *before_parts, const Series *after,
			     const Weight *after_parts, bool grew)
{
	double ratios[SERIES_MOST_PARTS];
	for (uint32_t part = 0; part < before->part_count; part++)
		ratios[part] = log((observe(after, after_parts, part) + after->sample_value) /
				   (observe(before, before_parts, part) + before->sample_value));
	TrimmedMean centre = trimmed_mean_of(ratios, before->part_count);
	if (centre.mean == 0 || (centre.mean > 0) != grew)
		return 1;
	return centre.error > 0 ? student_p_value(centre.mean / centre.error, centre.degrees) : 0;
}
