/* A profile's first event over time, with the top consumer of each interval. */
#pragma once

#include "tools/profile/keys.h"

typedef struct {
	int64_t start, end;
	int64_t sampled; /* ns of it during which sampling ran: 0 in a gap */
	Weight weight;
	KeyValue top[KEY_COUNT];
	uint64_t top_value;
} Interval;

/* `length` is in ns, or 0 for a round one that gives about a screenful. */
Detail timeline_detail(const Keys *keys, int64_t length);

/* An array of Interval, from the profile's start to its end. Fails if the samples have no times. */
GArray *timeline_intervals(Profile *profile, const Keys *keys, GError **error);

/* The value for each ns sampled: for CPU time, how many CPUs were busy. NAN in a gap. */
double interval_rate(const Interval *interval);
