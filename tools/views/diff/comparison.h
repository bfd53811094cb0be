/*
 * What changed between two profiles, and whether that is more than noise.
 *
 * A change must pass two tests: one on the logarithms of the runs or slices of time (Welch's, or a
 * paired one for runs that were interleaved), and one of sampling error. SIGNIFICANCE_LEVEL is
 * shared out, so that it bounds the chance of any false alarm at all: half goes to the total, and
 * half to the rows in proportion to their size (a weighted Bonferroni correction). So thousands of
 * tiny rows do not blunt the test of a hot one.
 */
#pragma once

#include "tools/cli/amount.h"
#include "tools/profile/keys.h"
#include "tools/views/diff/observations.h"

typedef struct {
	Keys keys;
	bool inclusive;
	bool by_time;  /* rates over the time that the baseline covers, as for a daemon's samples */
	bool shares;   /* percentages of each side's total */
	bool for_gate; /* sets growth_with_callees */
} CompareBy;

typedef struct {
	KeyValue values[KEY_COUNT];
	Estimate before, after;
	/*
	 * Corrected for the number of rows. Unless the comparison is `repeated`, it is of sampling
	 * error alone.
	 */
	double p_value;
	bool beyond_sampling_error;
	double growth_with_callees;
} Change;

typedef struct {
	CompareBy by;
	Observations before, after;
	bool interleaved;
	bool repeated; /* a side has several observations, so noise can be judged */
	Change total;
	GArray *changes; /* the significant first, and then the largest */
	GStringChunk *texts;
} Comparison;

/* What a comparison needs of both profiles. */
Detail comparison_detail(const CompareBy *by);

/*
 * Compares the first event of `before` with the event of that name in `after`, as the mean of a
 * run. Fails if either side has no samples, or lacks source lines that the other has. The profiles
 * must outlive the comparison.
 */
Comparison *comparison_new(Profile *before, Profile *after, const CompareBy *by, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Formats one of the comparison's figures for people. */
Amount comparison_amount(const Comparison *comparison, double value);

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

/* The unit of the figures in the comparison's changes. */
static inline const char *comparison_unit(const Comparison *comparison)
{
	return comparison->by.shares ? "%" : comparison_event(comparison)->unit;
}
