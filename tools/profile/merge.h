/* Joins profiles that were filled apart. */
#pragma once

#include "tools/profile/profile.h"

/*
 * Adds the rows, sums and counts of samples of `part`, which has the same detail. The result is as
 * if they had been added after the profile's own. The profile's origin, times and remarks stay as
 * they are.
 */
void profile_merge(Profile *profile, const Profile *part);
