/* One side of a comparison, cut into observations: its runs, or slices of its time. */
#pragma once

#include "tools/profile/profile.h"
#include "tools/views/diff/statistics.h"

enum {
	/* More runs than this are observed in batches. */
	OBSERVATIONS_MOST_PARTS = 32,
	/* Few and long, so that neighbouring slices are nearly independent. */
	OBSERVATIONS_MOST_SLICES = 16,
};

typedef struct {
	Profile *profile;
	uint32_t event;
	bool by_time;
	bool as_shares;
	uint32_t part_count;
	/* The size of each part: its runs, its ns of sampling or, for shares, all its weight. */
	double sizes[OBSERVATIONS_MOST_PARTS];
	double size;	     /* their sum */
	double unit;	     /* the size that estimates are for */
	double sample_value; /* about what one sample adds to an observation */
} Observations;

/* One side's estimate of a value, scaled to the `unit` of its Observations. */
typedef struct {
	double mean;
	double deviation; /* between its observations */
	uint64_t samples;
	/* Of the logarithms of its observations, since a slow run is slow by a factor. */
	Moments logarithms;
} Estimate;

/* The unit starts as one run, or the whole time. */
Observations observations_make(Profile *profile, uint32_t event, bool by_time);

/* Makes estimates percentages of the total. */
void observations_use_shares(Observations *observations);

/* The part that a row belongs to, or NO_INDEX for another event's. `data` is the Observations. */
uint32_t observations_part_of(const void *data, const ProfileRow *row);

/* `parts` has a weight for each part. */
Estimate observations_estimate(const Observations *observations, const Weight *parts);

/*
 * The p-value of a paired test, in which part N of one side is paired with part N of the other. It
 * is 1 if the pairs do not move in the direction that `grew` says.
 */
double observations_paired_p_value(const Observations *before, const Weight *before_parts,
				   const Observations *after, const Weight *after_parts, bool grew);
