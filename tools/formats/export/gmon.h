/* One image's histogram and calls for gprof: those of profile_main_image(). */
#pragma once

#include "tools/profile/profile.h"

#include <stdio.h>

#define GMON_DETAIL                                                           \
	{                                                                     \
		.flags = DETAIL_STACKS | DETAIL_ADDRESSES | DETAIL_EXECUTABLE \
	}

bool gmon_write(Profile *profile, FILE *out, GError **error);
