#include "tools/views/diff/series.h"

#include "tools/profile/buckets.h"

#include <math.h>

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
	series.sample_value = (double)total.value / (double)MAX(total.samples, 1) *
			      (by_time ? series.part_count : 1);
	return series;
}

uint32_t series_part_of(const void *data, const ProfileRow *row)
{
	const Series *series = data;
	if (row->event != series->event)
		return NO_INDEX;
	return (series->by_time ? profile_bucket_of(series->profile, row) : row->run) %
	       series->part_count;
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
			observations[count++] =
				(double)parts[part].value * series->unit / series->sizes[part];
	}
	Estimate estimate = { .mean = (double)sum.value * series->unit / series->size,
			      .deviation = sqrt(moments_of(observations, count).variance),
			      .samples = sum.samples };
	for (size_t i = 0; i < count; i++)
		observations[i] = log(observations[i] + series->sample_value);
	estimate.logarithms = moments_of(observations, MAX(count, 1));
	return estimate;
}
