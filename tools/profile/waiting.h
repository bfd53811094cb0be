/* Blocked time: the event that holds it, and the frame that it is charged to. */
#pragma once

#include "tools/profile/profile.h"

#define OFF_CPU_EVENT "off-cpu"
#define WALL_EVENT "wall"

/*
 * Every wait ends in the scheduler, which tells nobody anything. It is charged to the first frame
 * from the leaf that has the highest claim: the program, then its runtime, then the kernel.
 */
typedef enum {
	CLAIM_SCHEDULER,
	CLAIM_KERNEL,
	CLAIM_RUNTIME,
	CLAIM_PROGRAM,
} WaitClaim;

WaitClaim profile_frame_claim(const Profile *profile, uint32_t frame);

/* The frame that a row counts as its own: the leaf, but for a wait. */
uint32_t profile_row_frame(const Profile *profile, const ProfileRow *row);

/* The index of the event "off-cpu", or NO_INDEX. */
uint32_t profile_off_cpu_event(const Profile *profile);
