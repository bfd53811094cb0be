/* A profile's rows summed by keys, with a weight for each event. */
#pragma once

#include "tools/profile/keys.h"

typedef struct Grouping Grouping;

typedef struct {
	const KeyValue *values; /* one for each key */
	const Weight *self;	/* one for each event */
	const Weight *total;	/* with callees, recursion counted once; `self` unless inclusive */
	uint32_t longest_ms;	/* of its own waits; 0 when unknown */
} Group;

/* What a group has separate weights for. A row in column NO_INDEX is left out. */
typedef struct {
	uint32_t count;
	uint32_t (*of_row)(const void *data, const ProfileRow *row);
	const void *data;
} GroupColumns;

/* The profile needs keys_grouping_detail() or more, and must outlive the grouping. */
Grouping *profile_group(Profile *profile, const Keys *keys, bool inclusive);
/* The same, with other columns than the events. */
Grouping *profile_group_in_columns(Profile *profile, const Keys *keys, bool inclusive,
				   const GroupColumns *columns);
void grouping_free(Grouping *grouping);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grouping, grouping_free)

/*
 * Sorts by the total of `event`, largest first, with callers before callees in a tie. A new
 * grouping is sorted by event 0.
 */
void grouping_sort(Grouping *grouping, uint32_t event);

size_t grouping_count(const Grouping *grouping);
Group grouping_get(const Grouping *grouping, size_t rank);
