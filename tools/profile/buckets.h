/* The buckets of time that a profile's rows lie in, numbered from the one that holds its start. */
#pragma once

#include "tools/profile/profile.h"

/* 0 when time is not kept, or not known. */
size_t profile_bucket_count(const Profile *profile);
TimeRange profile_bucket(const Profile *profile, size_t index);
size_t profile_bucket_of(const Profile *profile, const ProfileRow *row);

/* The ns of `range` that lie in the profile and in none of its gaps. */
int64_t profile_sampled_time(const Profile *profile, TimeRange range);

/*
 * Sets the step of the stored times, in ns, and chooses the length of buckets. The profile's start
 * and end must be set first.
 */
void profile_set_resolution(Profile *profile, uint64_t resolution);

/*
 * A Detail with `flags` that splits `range` into at most `most` buckets, each of a second or
 * longer.
 */
Detail detail_with_intervals(unsigned flags, TimeRange range, unsigned most);
