/*
 * How much of the blocked time each waker ended. The daemon stores the start of a long wait while
 * it goes on, when the waker is not yet known, so a row's own value says too little.
 */
#pragma once

#include "tools/profile/profile.h"

/*
 * A value for each row, in which the start of a wait has moved to the row of its end. The profile
 * must keep threads apart. To be freed.
 */
uint64_t *waker_shares(const Profile *profile);
