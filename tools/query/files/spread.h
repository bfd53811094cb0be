/* How far the sums of estimated rows may be from the truth, and thinning that makes more of them.
 */
#pragma once

#include "libsample/store/tables.h"
#include "tools/profile/profile.h"

typedef struct {
	bool met_estimate; /* among the rows that were read, selected or not */
	GArray *variances; /* of double, by event */
} Spread;

Spread spread_make(void);
void spread_clear(Spread *spread);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spread, spread_clear)

/* An estimated row of that weight was added to the event. */
void spread_add(Spread *spread, uint32_t event, uint64_t weight);
void spread_merge(Spread *spread, const Spread *other);
/* For the profile that has all the rows. */
Precision spread_precision(const Spread *spread, const Profile *profile);

/*
 * Keeps about one of every `step` samples: a row of fewer is dropped, or scaled up and marked as
 * estimated, by a chance that leaves every expected sum as it was. False if it is dropped.
 */
bool row_thin(StoredRow *row, double step, GRand *random);
