#include "tests/unit.h"
#include "tools/views/explain/episodes.h"

#include <math.h>

enum {
	SECONDS = 600,
	HERTZ = 49,
};

/* What sampling gives for a service that keeps `cpus` busy on average. */
static double sampled(GRand *random, double cpus)
{
	int samples = 0;
	for (int tick = 0; tick < 8 * HERTZ; tick++)
		samples += g_rand_double(random) < cpus / 8;
	return (double)samples / HERTZ;
}

static void fill(double *rates, IntervalRange stretch, double cpus, uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	for (size_t i = stretch.start; i < stretch.end; i++)
		rates[i] = sampled(random, cpus);
}

static GArray *episodes_in(RateSeries series)
{
	GArray *episodes = g_array_new(FALSE, FALSE, sizeof(Episode));
	series.seconds = 1;
	series.grain = 1.0 / HERTZ;
	episodes_find(&series, (LeastRise){ 0.15, 1, 1.3 }, episodes);
	return episodes;
}

static void assert_episode(const GArray *episodes, size_t index, IntervalRange expected)
{
	ck_assert_uint_gt(episodes->len, index);
	Episode episode = g_array_index(episodes, Episode, index);
	ck_assert_int_le(ABS((int)episode.when.start - (int)expected.start), 2);
	ck_assert_int_le(ABS((int)episode.when.end - (int)expected.end), 2);
	ck_assert_uint_lt(episode.baseline.start, episode.baseline.end);
	ck_assert_uint_le(episode.baseline.end, expected.start);
}

TEST(noise_of_sampling_is_no_episode)
{
	double rates[SECONDS];
	for (uint32_t seed = 0; seed < 40; seed++) {
		fill(rates, (IntervalRange){ 0, SECONDS }, 0.01 * pow(1.16, seed), seed);
		g_autoptr(GArray) episodes = episodes_in((RateSeries){ rates, .count = SECONDS });
		ck_assert_uint_eq(episodes->len, 0);
	}
}
END_TEST

TEST(rise_after_thirty_seconds_is_found_however_long_it_lasts)
{
	double rates[SECONDS];
	for (size_t end = 34; end <= SECONDS; end += 283) {
		fill(rates, (IntervalRange){ 0, SECONDS }, 0.2, end);
		fill(rates, (IntervalRange){ 30, end }, 1.2, end);
		g_autoptr(GArray) episodes = episodes_in((RateSeries){ rates, .count = SECONDS });
		ck_assert_uint_eq(episodes->len, 1);
		assert_episode(episodes, 0, (IntervalRange){ 30, end });
	}
}
END_TEST

TEST(rise_on_top_of_a_lasting_one_is_found_too)
{
	double rates[SECONDS];
	fill(rates, (IntervalRange){ 0, 100 }, 0.2, 1);
	fill(rates, (IntervalRange){ 100, SECONDS }, 1, 2);
	fill(rates, (IntervalRange){ 400, 410 }, 3, 3);
	g_autoptr(GArray) episodes = episodes_in((RateSeries){ rates, .count = SECONDS });
	ck_assert_uint_eq(episodes->len, 2);
	assert_episode(episodes, 1, (IntervalRange){ 400, 410 });
}
END_TEST

TEST(job_that_runs_every_minute_is_routine_until_it_takes_much_longer)
{
	double rates[SECONDS] = { 0 };
	for (size_t start = 45; start < SECONDS; start += 60)
		fill(rates, (IntervalRange){ start, start + 4 }, 1, start);
	g_autoptr(GArray) none = episodes_in((RateSeries){ rates, .count = SECONDS });
	ck_assert_uint_eq(none->len, 0);
	fill(rates, (IntervalRange){ 345, 385 }, 1, 0);
	g_autoptr(GArray) one = episodes_in((RateSeries){ rates, .count = SECONDS });
	ck_assert_uint_eq(one->len, 1);
	assert_episode(one, 0, (IntervalRange){ 345, 385 });
}
END_TEST

TEST(gap_in_sampling_is_not_taken_for_a_quiet_time)
{
	double rates[SECONDS];
	fill(rates, (IntervalRange){ 0, SECONDS }, 2, 1);
	for (size_t i = 50; i < 400; i++)
		rates[i] = NAN;
	g_autoptr(GArray) episodes = episodes_in((RateSeries){ rates, .count = SECONDS });
	ck_assert_uint_eq(episodes->len, 0);
}
END_TEST
