/* A flame graph of a profile's first event, as a picture without scripts. */
#pragma once

#include "tools/profile/profile.h"

#include <stdio.h>

#define SVG_DETAIL                                                                          \
	{                                                                                   \
		.flags = DETAIL_STACKS | DETAIL_INLINES | DETAIL_COMM | DETAIL_EXECUTABLE | \
			 DETAIL_FOR_PEOPLE                                                  \
	}

bool svg_write(Profile *profile, FILE *out, GError **error);
