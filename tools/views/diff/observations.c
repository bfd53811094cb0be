#include "tools/views/diff/observations.h"

#include "tools/profile/buckets.h"
#include "tools/profile/waiting.h"

#include <math.h>

/* Waits are timed, and only those shorter than this are sampled. */
#define WAIT_PER_SAMPLE (NS_PER_SECOND / 100)

/* A long wait is known as exactly as if it had been sampled once every WAIT_PER_SAMPLE. */
static uint64_t effective_samples(const Observations *observations, Weight weight)
{
	const char *event = observations->profile->events[observations->event].name;
	bool has_waits = g_str_equal(event, OFF_CPU_EVENT) || g_str_equal(event, WALL_EVENT);
	return has_waits ? MAX(weight.samples, weight.value / WAIT_PER_SAMPLE) : weight.samples;
}

static void measure_slices(Observations *observations)
{
	const Profile *profile = observations->profile;
	observations->part_count = MIN(profile_bucket_count(profile), OBSERVATIONS_MOST_PARTS);
	for (size_t i = 0; i < profile_bucket_count(profile); i++)
		observations->sizes[i % observations->part_count] +=
			(double)profile_sampled_time(profile, profile_bucket(profile, i));
}

static void count_runs(Observations *observations)
{
	uint32_t runs = MAX(observations->profile->run_count, 1);
	observations->part_count = MIN(runs, OBSERVATIONS_MOST_PARTS);
	for (uint32_t run = 0; run < runs; run++)
		observations->sizes[run % observations->part_count]++;
}

Observations observations_make(Profile *profile, uint32_t event, bool by_time)
{
	Observations observations = { .profile = profile, .event = event, .by_time = by_time };
	if (by_time)
		measure_slices(&observations);
	else
		count_runs(&observations);
	for (uint32_t part = 0; part < observations.part_count; part++)
		observations.size += observations.sizes[part];
	observations.size = MAX(observations.size, 1);
	observations.unit = by_time ? observations.size : 1;
	Weight total = profile->events[event].total;
	observations.sample_value = (double)total.value /
				    (double)MAX(effective_samples(&observations, total), 1) *
				    (by_time ? observations.part_count : 1);
	return observations;
}

void observations_use_shares(Observations *observations)
{
	const Profile *profile = observations->profile;
	memset(observations->sizes, 0, sizeof observations->sizes);
	for (const ProfileRow *row = profile->rows; row < profile->rows + profile->row_count; row++)
		if (row->event == observations->event)
			observations->sizes[observations_part_of(observations, row)] +=
				(double)row->weight.value;
	Weight total = profile->events[observations->event].total;
	observations->as_shares = true;
	observations->size = (double)total.value;
	observations->unit = 100;
	observations->sample_value =
		observations->unit * observations->part_count / (double)MAX(total.samples, 1);
}

uint32_t observations_part_of(const void *data, const ProfileRow *row)
{
	const Observations *observations = data;
	if (row->event != observations->event)
		return NO_INDEX;
	return (observations->by_time ? profile_bucket_of(observations->profile, row) : row->run) %
	       observations->part_count;
}

static double observe(const Observations *observations, const Weight *parts, uint32_t part)
{
	return (double)parts[part].value * observations->unit / MAX(observations->sizes[part], 1);
}

Estimate observations_estimate(const Observations *observations, const Weight *parts)
{
	double largest = 1;
	for (uint32_t part = 0; part < observations->part_count; part++)
		largest = MAX(largest, observations->sizes[part]);

	double values[OBSERVATIONS_MOST_PARTS] = { 0 };
	size_t count = 0;
	Weight sum = { 0 };
	for (uint32_t part = 0; part < observations->part_count; part++) {
		weight_add(&sum, parts[part]);
		/* A sliver at the edge of the range counts in the mean, but is too noisy to
		 * observe. */
		if (2 * observations->sizes[part] >= largest)
			values[count++] = observe(observations, parts, part);
	}
	Estimate estimate = { .mean = (double)sum.value * observations->unit / observations->size,
			      .deviation = sqrt(moments_of(values, count).variance),
			      .samples = effective_samples(observations, sum) };
	for (size_t i = 0; i < count; i++)
		values[i] = log(values[i] + observations->sample_value);
	estimate.logarithms = moments_of(values, MAX(count, 1));
	return estimate;
}

double observations_paired_p_value(const Observations *before, const Weight *before_parts,
				   const Observations *after, const Weight *after_parts, bool grew)
{
	double ratios[OBSERVATIONS_MOST_PARTS];
	for (uint32_t part = 0; part < before->part_count; part++)
		ratios[part] = log((observe(after, after_parts, part) + after->sample_value) /
				   (observe(before, before_parts, part) + before->sample_value));
	TrimmedMean centre = trimmed_mean_of(ratios, before->part_count);
	if (centre.mean == 0 || (centre.mean > 0) != grew)
		return 1;
	return centre.error > 0 ? student_p_value(centre.mean / centre.error, centre.degrees) : 0;
}
