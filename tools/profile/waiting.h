/* Blocked time: the event that holds it, and the frame that it is charged to. */
#pragma once

#include "libsample/store/tables.h"
#include "tools/profile/profile.h"

#define OFF_CPU_EVENT "off-cpu"
#define WALL_EVENT "wall"

/*
 * The frame that a row counts as its own. That is its leaf, but every wait ends in the scheduler,
 * which tells nobody anything: a wait is charged to the innermost frame of the program, or failing
 * that of the next owner in code_owner.h.
 */
uint32_t profile_row_frame(const Profile *profile, const ProfileRow *row);
/* As profile_row_frame(), for a wait whose stack is in `nodes`. Those have the profile's frames. */
uint32_t profile_wait_frame(const Profile *profile, const ProfileNode *nodes, uint32_t leaf);
/*
 * As profile_row_frame(), for a stored row. With `in_runtime`, an interpreter's own native frames
 * count for their caller, as after the stack editor. `in_runtime` and `waits` each need tables
 * loaded with READ_STACKS.
 */
uint32_t stored_row_frame(const Tables *tables, const StoredRow *row, bool waits, bool in_runtime);

/* The index of the event "off-cpu", or NO_INDEX. */
uint32_t profile_off_cpu_event(const Profile *profile);
