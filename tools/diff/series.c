#include "tools/diff/series.h"

static double overlap(int64_t start, int64_t end, int64_t other_start, int64_t other_end)
{
	return MAX((double)(MIN(end, other_end) - MAX(start, other_start)), 0);
}

static void measure_slices(Series *series)
{
	const Profile *profile = series->profile;
	int64_t length = profile->detail.bucket_length;
	int64_t first = profile->start / length;
	series->part_count = MIN((profile->end - 1) / length - first + 1, SERIES_MOST_PARTS);
	for (uint32_t part = 0; part < series->part_count; part++) {
		int64_t start = (first + part) * length;
		series->sizes[part] = overlap(start, start + length, profile->start, profile->end);
		for (size_t i = 0; i < profile->gaps->len; i++) {
			Gap gap = g_array_index(profile->gaps, Gap, i);
			series->sizes[part] -= overlap(start, start + length, gap.start, gap.end);
		}
	}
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
	return series;
}

static uint32_t part_of(const Series *series, const ProfileRow *row)
{
	if (!series->by_time)
		return row->run % series->part_count;
	int64_t length = series->profile->detail.bucket_length;
	int64_t slice = row->time / length - series->profile->start / length;
	return CLAMP(slice, 0, series->part_count - 1);
}

uint32_t *series_parts_of_rows(const Series *series)
{
	const Profile *profile = series->profile;
	uint32_t *parts = g_new(uint32_t, profile->row_count);
	for (uint32_t i = 0; i < profile->row_count; i++)
		parts[i] = profile->rows[i].event == series->event
				   ? part_of(series, &profile->rows[i])
				   : NO_INDEX;
	return parts;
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
	double mean = (double)sum.value * series->unit / series->size;
	return (Estimate){ .mean = mean,
			   .variance = variance_of(observations, count),
			   .count = MAX(count, 1),
			   .sampling_variance = mean * mean / (double)MAX(sum.samples, 1) };
}
