/*
 * What changed between two profiles, and whether that is more than noise.
 *
 * A change must pass two tests: Welch's, on the logarithms of the runs or slices of time, and one
 * of sampling error. SIGNIFICANCE_LEVEL is shared out, so that it bounds the chance of any false
 * alarm at all: half goes to the total, and half to the rows in proportion to their size (a
 * weighted Bonferroni correction). So thousands of tiny rows do not blunt the test of a hot one.
 */
#pragma once

#include "tools/profile/keys.h"
#include "tools/views/diff/series.h"

#define SIGNIFICANCE_LEVEL 0.01

typedef struct {
	KeyValue values[KEY_COUNT];
	Estimate before, after;
	double p_value; /* corrected; of sampling error alone unless the comparison is `repeated` */
	bool beyond_sampling_error;
} Change;

typedef struct {
	Keys keys;
	bool inclusive;
	Series before, after;
	bool repeated; /* a side has several observations, so noise can be judged */
	Change total;
	GArray *changes; /* the significant first, and then the largest */
	GStringChunk *texts;
} Comparison;

/* What it needs of both profiles. */
Detail comparison_detail(const Keys *keys, bool inclusive);

/*
 * Compares the first event of `before` with its namesake, as the mean of a run. With `by_time`, and
 * for the daemon's samples, it compares rates instead, over the time that `before` covers. Fails if
 * either side has no samples. The profiles must outlive it.
 */
Comparison *comparison_new(Profile *before, Profile *after, const Keys *keys, bool inclusive,
			   bool by_time, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

static inline double change_amount(const Change *change)
{
	return change->after.mean - change->before.mean;
}

static inline bool change_stands_out(const Change *change)
{
	return change->p_value < SIGNIFICANCE_LEVEL;
}

static inline const ProfileEvent *comparison_event(const Comparison *comparison)
{
	return &comparison->before.profile->events[comparison->before.event];
}
