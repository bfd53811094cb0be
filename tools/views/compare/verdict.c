#include "tools/views/compare/verdict.h"

#include "tools/views/diff/statistics.h"

#include <glib.h>
#include <math.h>

/* The last look gets this share of the significance level, and the early looks split the rest. */
#define LAST_LOOK_SHARE 0.5
/* The factor by which the sums of all runs may lie outside the interval before it is widened. */
#define FAR_OUTSIDE 1.15
/* An interval is tight when half its width is at most this part of the change, or one point. */
#define TIGHT_PART (1.0 / 3)

static const size_t early_looks[] = { 6, 10, 15, 22, 33, 50, 75, 110, 170, 250, 380, 600 };

bool is_early_look(size_t pairs)
{
	for (size_t i = 0; i < G_N_ELEMENTS(early_looks); i++)
		if (early_looks[i] == pairs)
			return true;
	return false;
}

static double level_of(Look look)
{
	size_t early_count = G_N_ELEMENTS(early_looks);
	double share = look == LOOK_ONLY   ? 1
		       : look == LOOK_LAST ? LAST_LOOK_SHARE
					   : (1 - LAST_LOOK_SHARE) / (double)early_count;
	return share * SIGNIFICANCE_LEVEL;
}

static double as_percent(double logarithm)
{
	return 100 * expm1(logarithm);
}

ConfidenceInterval interval_of_pairs(const double *a, const double *b, size_t count, Look look)
{
	g_autofree double *ratios = g_new(double, count);
	double sum_a = 0, sum_b = 0;
	for (size_t i = 0; i < count; i++) {
		ratios[i] = log(b[i] / a[i]);
		sum_a += a[i];
		sum_b += b[i];
	}
	TrimmedMean centre = trimmed_mean_of(ratios, count);
	double reach = centre.degrees > 0
			       ? centre.error * student_quantile(level_of(look), centre.degrees)
			       : INFINITY;
	double low = centre.mean - reach, high = centre.mean + reach;

	/* Trimming must not hide a program that is much slower now and then. */
	double of_sums = log(sum_b / sum_a);
	bool widened = of_sums < low - log(FAR_OUTSIDE) || of_sums > high + log(FAR_OUTSIDE);
	return (ConfidenceInterval){ .change = as_percent(centre.mean),
				     .low = as_percent(widened ? MIN(low, of_sums) : low),
				     .high = as_percent(widened ? MAX(high, of_sums) : high),
				     .widened = widened };
}

Verdict interval_verdict(ConfidenceInterval interval, double limit)
{
	double margin = limit > 0 ? MIN(limit, SAME_WITHIN) : SAME_WITHIN;
	if (interval.low > 0)
		return VERDICT_SLOWER;
	if (interval.high < 0)
		return VERDICT_FASTER;
	return interval.low >= -margin && interval.high <= margin ? VERDICT_SAME
								  : VERDICT_INCONCLUSIVE;
}

GateResult interval_gate(ConfidenceInterval interval, double limit)
{
	if (interval.low > limit)
		return GATE_FAILED;
	/* No number of runs could prove that equal programs differ by 0 at most. */
	bool is_same = interval_verdict(interval, limit) == VERDICT_SAME;
	return interval.high <= limit || is_same ? GATE_PASSED : GATE_UNDECIDED;
}

bool interval_is_enough(ConfidenceInterval interval, double limit)
{
	Verdict verdict = interval_verdict(interval, limit);
	if (verdict == VERDICT_INCONCLUSIVE ||
	    (!isnan(limit) && interval_gate(interval, limit) == GATE_UNDECIDED))
		return false;
	double reach = (interval.high - interval.low) / 2;
	return verdict == VERDICT_SAME || reach <= MAX(1, TIGHT_PART * fabs(interval.change));
}

const char *verdict_name(Verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_INCONCLUSIVE] = "inconclusive",
		[VERDICT_SAME] = "same",
		[VERDICT_FASTER] = "faster",
		[VERDICT_SLOWER] = "slower",
	};
	return names[verdict];
}
