/* Every event in callgrind's format, by instruction and line, with the calls between functions. */
#pragma once

#include "tools/profile/profile.h"

#include <stdio.h>

#define CALLGRIND_DETAIL                                  \
	{                                                 \
		.flags = DETAIL_STACKS | DETAIL_ADDRESSES \
	}

bool callgrind_write(Profile *profile, FILE *out, GError **error);
