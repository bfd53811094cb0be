/* One side of a comparison, cut into observations: its runs, or slices of its time. */
#pragma once

#include "tools/profile/profile.h"
#include "tools/views/diff/statistics.h"

enum {
	/* More runs than this are observed in batches. */
	SERIES_MOST_PARTS = 32,
	/* Few and long, so that neighbouring slices are nearly independent. */
	SERIES_MOST_SLICES = 16,
};

typedef struct {
	Profile *profile;
	uint32_t event;
	bool by_time;
	uint32_t part_count;
	double sizes[SERIES_MOST_PARTS]; /* of each part: runs, or ns during which sampling ran */
	double size;			 /* their sum */
	double unit;			 /* the size that estimates are for */
	double sample_value;		 /* about what one sample adds to an observation */
} Series;

/* One side's estimate of a value, for a unit of its series. */
typedef struct {
	double mean;
	double deviation; /* between its observations */
	uint64_t samples;
	/* Of the logarithms of its observations, since a slow run is slow by a factor. */
	Moments logarithms;
} Estimate;

/* The unit starts as one run, or the whole time. */
Series series_make(Profile *profile, uint32_t event, bool by_time);

/* `data` is a Series. NO_INDEX for a row of another event. */
uint32_t series_part_of(const void *data, const ProfileRow *row);

/* From a weight for each part. */
Estimate series_estimate(const Series *series, const Weight *parts);
