/* The image that a profile is about, for formats that have room for one or give one first place. */
#pragma once

#include "tools/profile/profile.h"

/*
 * The executable in which event 0 has most samples, else the library; NO_INDEX when no ELF file has
 * any. Needs DETAIL_EXECUTABLE.
 */
uint32_t profile_main_image(const Profile *profile);
