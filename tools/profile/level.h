/* Works out live-bytes from the rows of its changes. */
#pragma once

#include "tools/profile/profile.h"

/*
 * The profile has just the events of those changes, and then has live-bytes alone. What processes
 * held as they ended still counts, as their leaks, unless the range `ends_early`.
 *
 * With DETAIL_EACH_LEVEL, each bucket has what was held at its end. Else the rows add up to what
 * was held at the end of the range, and each lies in the bucket since which that much was held.
 */
void profile_settle_level(Profile *profile, bool ends_early);
