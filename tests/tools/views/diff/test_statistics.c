#include "tests/unit.h"
#include "tools/views/diff/statistics.h"

#include <glib.h>
#include <math.h>

TEST(student_agrees_with_closed_forms_and_tables)
{
	for (int step = 0; step < 400; step++) {
		double t = step / 8.0;
		ck_assert_double_eq_tol(student_p_value(t, 1), 1 - 2 * atan(t) / M_PI, 1e-12);
		ck_assert_double_eq_tol(student_p_value(-t, 2), 1 - t / sqrt(2 + t * t), 1e-12);
	}
	ck_assert_double_eq_tol(student_p_value(2.306, 8), 0.05, 1e-5);
	ck_assert_double_eq_tol(student_p_value(3.646, 30), 0.001, 1e-6);
}
END_TEST

TEST(quantile_and_trimmed_mean_agree_with_tables)
{
	ck_assert_double_eq_tol(student_quantile(0.01, 1), 63.657, 1e-3);
	ck_assert_double_eq_tol(student_quantile(0.05, 8), 2.306, 1e-3);
	/* Without its ends this is 2, 4, 6, 8; with those moved in, its squares add up to 38. */
	TrimmedMean trimmed = trimmed_mean_of((double[]){ 900, 4, 2, -70, 8, 6 }, 6);
	ck_assert_double_eq_tol(trimmed.mean, 5, 1e-12);
	ck_assert_double_eq_tol(trimmed.error, sqrt(38.0 / (4 * 3)), 1e-12);
	ck_assert_double_eq(trimmed.degrees, 3);
}
END_TEST

TEST(one_observation_on_each_side_tests_nothing)
{
	Moments one = { .mean = 10, .count = 1 }, other = { .mean = 20, .count = 1 };
	ck_assert(isnan(welch_p_value(one, other)));
	Moments several = { .mean = 20, .variance = 4, .count = 3 };
	ck_assert_double_eq_tol(welch_p_value(one, several),
				student_p_value(10 / sqrt(4 + 4.0 / 3), 2), 1e-12);
}
END_TEST

static Moments draw(GRand *random, size_t count, double deviation)
{
	double values[16] = { 0 };
	for (size_t i = 0; i < count; i++) {
		double radius = sqrt(-2 * log1p(-g_rand_double(random)));
		values[i] = 100 + deviation * radius * cos(2 * M_PI * g_rand_double(random));
	}
	return moments_of(values, count);
}

TEST(false_alarms_come_as_often_as_the_level_says)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int alarms = 0;
	for (int trial = 0; trial < 20000; trial++) {
		Moments before = draw(random, 5, 3);
		alarms += welch_p_value(before, draw(random, 9, 6)) < 0.01;
	}
	ck_assert_int_gt(alarms, 130);
	ck_assert_int_lt(alarms, 270);
}
END_TEST
