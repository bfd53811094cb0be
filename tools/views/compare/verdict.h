/*
 * What pairs of runs say of B against A, and when there are enough of them.
 *
 * The change is the trimmed mean of the logarithms of B/A, so the pairs that a neighbour disturbed
 * do not blur it. Looking at a result again and again would find a change in the end where there is
 * none. So a comparison of open length may stop only at a few fixed numbers of pairs, or when its
 * time is up, and SIGNIFICANCE_LEVEL is shared out among those looks.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SAME_WITHIN 2.0 /* percent */

enum {
	FEWEST_PAIRS = 3, /* whatever the time limit */
	MOST_PAIRS = 1000,
};

typedef enum {
	VERDICT_INCONCLUSIVE,
	VERDICT_SAME,
	VERDICT_FASTER,
	VERDICT_SLOWER,
} Verdict;

typedef enum {
	GATE_UNDECIDED,
	GATE_PASSED,
	GATE_FAILED,
} GateResult;

/* A look is one judging of the pairs so far. Its kind sets its share of the significance level. */
typedef enum {
	LOOK_ONLY,  /* the number of pairs was fixed beforehand */
	LOOK_EARLY, /* at a count for which is_early_look() holds */
	LOOK_LAST,
} Look;

/* In percent of A. From a single pair, the bounds are -100 and infinity. */
typedef struct {
	double change, low, high;
	/*
	 * Whether it was widened to hold the change in the sum of all runs, which is far from the
	 * change of a usual pair.
	 */
	bool widened;
} ConfidenceInterval;

/* `a` and `b` hold a positive figure for each of `count` pairs. */
ConfidenceInterval interval_of_pairs(const double *a, const double *b, size_t count, Look look);
bool is_early_look(size_t pairs);

/* `limit` is that of --fail-above, in percent, or NAN without a gate. */
Verdict interval_verdict(ConfidenceInterval interval, double limit);
GateResult interval_gate(ConfidenceInterval interval, double limit);
/* Whether more pairs would add little. */
bool interval_is_enough(ConfidenceInterval interval, double limit);

const char *verdict_name(Verdict verdict);
