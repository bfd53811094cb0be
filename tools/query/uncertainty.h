/* How far the sums of estimated rows may be from the truth. */
#pragma once

#include "tools/profile/profile.h"

typedef struct {
	bool met_estimate; /* among the rows that were read, selected or not */
	GArray *events;
} Uncertainty;

Uncertainty uncertainty_make(void);
void uncertainty_clear(Uncertainty *uncertainty);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Uncertainty, uncertainty_clear)

/* An estimated row of that weight was added to the event. */
void uncertainty_add(Uncertainty *uncertainty, uint32_t event, uint64_t weight);
/* An estimated row was not selected, though samples that it stands for might have been. */
void uncertainty_pass_over(Uncertainty *uncertainty, uint32_t event, uint64_t weight);
void uncertainty_merge(Uncertainty *uncertainty, const Uncertainty *other);
/* `profile` must already have all of its rows. */
Precision uncertainty_precision(const Uncertainty *uncertainty, const Profile *profile);
