/* One side of a comparison, cut into observations: its runs, or slices of its time. */
#pragma once

#include "tools/profile/profile.h"
#include "tools/views/diff/statistics.h"

enum {
	/* More runs than this are observed in batches. */
	OBSERVATIONS_MOST_PARTS = 32,
	/* Few and long, so that neighbouring slices are nearly independent. */
	SERIES_MOST_SLICES = 16,
};

typedef struct {
	Profile *profile;
	uint32_t event;
	bool by_time;
	bool as_shares;
	uint32_t part_count;
	double sizes[OBSERVATIONS_MOST_PARTS]; /* of each part: runs, ns of sampling, or all its
						  weight */
	double size;			       /* their sum */
	double unit;			       /* the size that estimates are for */
	double sample_value;		       /* about what one sample adds to an observation */
} Observations;

/* One side's estimate of a value, for a unit of its series. */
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

/* `data` is a Series. NO_INDEX for a row of another event. */
uint32_t observations_part_of(const void *data, const ProfileRow *row);

/* From a weight for each part. */
Estimate observations_estimate(const Observations *observations, const Weight *parts);

/* Whether the two sides' parts differ, when each is paired with the other side's of its number. */
double observations_paired_p_value(const Observations *before, const Weight *before_parts,
				   const Observations *after, const Weight *after_parts, bool grew);
