/* Works out live-bytes from the rows of its changes. */
#pragma once

#include "tools/profile/profile.h"

/*
 * Replaces the profile's events, which must be just those of the changes, with live-bytes alone.
 * What processes held as they ended still counts, as their leaks, unless the range `ends_early`.
 * With DETAIL_EACH_LEVEL, each bucket has what was held at its end. Otherwise the rows add up to
 * what was held at the end of the range, and each lies in the bucket since which that much was
 * held.
 */
void profile_compute_live_bytes(Profile *profile, bool ends_early);
