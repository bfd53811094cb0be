#include "tests/unit.h"
#include "tools/views/compare/verdict.h"

#include <glib.h>
#include <math.h>

enum {
	LONGEST = 60,
	TRIALS = 1000
};

/* A run varies by 2%, and a neighbour that comes and goes makes it 40% slower. */
static double run_time(GRand *random, bool *is_busy)
{
	*is_busy ^= g_rand_double(random) < 0.15;
	double radius = sqrt(-2 * log1p(-g_rand_double(random)));
	return exp(0.02 * radius * cos(2 * M_PI * g_rand_double(random))) * (*is_busy ? 1.4 : 1);
}

static ConfidenceInterval compare_until_enough(GRand *random, double factor)
{
	double a[LONGEST], b[LONGEST];
	bool is_busy = g_rand_boolean(random);
	for (size_t count = 1; count <= LONGEST; count++) {
		double first = run_time(random, &is_busy), second = run_time(random, &is_busy);
		bool a_first = g_rand_boolean(random);
		a[count - 1] = a_first ? first : second;
		b[count - 1] = factor * (a_first ? second : first);
		if (!is_early_look(count))
			continue;
		ConfidenceInterval interval = interval_of_pairs(a, b, count, LOOK_EARLY);
		if (interval_is_enough(interval, NAN))
			return interval;
	}
	return interval_of_pairs(a, b, LONGEST, LOOK_LAST);
}

TEST(stopping_early_keeps_the_confidence_and_finds_five_percent)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int false_alarms = 0, caught = 0, missed_truth = 0;
	for (int trial = 0; trial < TRIALS; trial++) {
		ConfidenceInterval same = compare_until_enough(random, 1);
		ConfidenceInterval slower = compare_until_enough(random, 1.05);
		false_alarms += same.low > 0 || same.high < 0;
		caught += interval_verdict(slower, NAN) == VERDICT_SLOWER;
		missed_truth += slower.low > 5 || slower.high < 5;
	}
	ck_assert_int_le(false_alarms, TRIALS / 100);
	ck_assert_int_le(missed_truth, TRIALS / 100);
	ck_assert_int_ge(caught, TRIALS * 95 / 100);
}
END_TEST

TEST(program_that_is_much_slower_now_and_then_is_not_the_same)
{
	double a[20], b[20];
	for (size_t i = 0; i < 20; i++) {
		a[i] = 100 + (double)(i % 3) / 10;
		b[i] = i % 10 ? 100.1 : 1000;
	}
	ConfidenceInterval interval = interval_of_pairs(a, b, 20, LOOK_ONLY);
	ck_assert(interval.widened);
	ck_assert_int_eq(interval_verdict(interval, NAN), VERDICT_INCONCLUSIVE);
	ck_assert_int_eq(interval_gate(interval, 50), GATE_UNDECIDED);
}
END_TEST

TEST(one_pair_proves_nothing)
{
	ConfidenceInterval interval =
		interval_of_pairs((double[]){ 1 }, (double[]){ 3 }, 1, LOOK_ONLY);
	ck_assert_double_eq_tol(interval.change, 200, 1e-9);
	ck_assert_int_eq(interval_gate(interval, 5), GATE_UNDECIDED);
}
END_TEST

TEST(gate_needs_proof_either_way)
{
	static const struct {
		double low, high, limit;
		Verdict verdict;
		GateResult gate;
	} cases[] = {
		{ 6, 9, 5, VERDICT_SLOWER, GATE_FAILED },
		{ 3, 9, 5, VERDICT_SLOWER, GATE_UNDECIDED },
		{ 3, 4, 5, VERDICT_SLOWER, GATE_PASSED },
		{ -9, 4, 5, VERDICT_INCONCLUSIVE, GATE_PASSED },
		{ -9, -1, 0, VERDICT_FASTER, GATE_PASSED },
		{ -1, 1.5, 0, VERDICT_SAME, GATE_PASSED },
		{ -1, 1.5, 1, VERDICT_INCONCLUSIVE, GATE_UNDECIDED },
		{ 0.1, 1, 0, VERDICT_SLOWER, GATE_FAILED },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		ConfidenceInterval interval = { .low = cases[i].low, .high = cases[i].high };
		ck_assert_int_eq(interval_verdict(interval, cases[i].limit), cases[i].verdict);
		ck_assert_int_eq(interval_gate(interval, cases[i].limit), cases[i].gate);
	}
}
END_TEST
