/* What a profile did not see, unnamed code and gaps included. */
#pragma once

#include "tools/profile/profile.h"

/* An array of sentences, the weightiest first. */
GPtrArray *profile_notes(Profile *profile);

/* How much of its range nothing was sampling, in ns; 0 for the time between recordings. */
double profile_gap_time(const Profile *profile);

/* Why a gap was there: "the cgroup /web did not exist". NULL if not known. To be freed. */
char *gap_cause_text(const Gap *gap);

/*
 * A sentence on the profile's margin of error and on thinning, or NULL if neither applies. To be
 * freed.
 */
char *profile_precision_text(const Profile *profile);
