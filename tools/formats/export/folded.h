/* Folded stacks: "comm;outermost;...;leaf SAMPLES", one a line, as flame graph tools read them. */
#pragma once

#include "tools/profile/profile.h"

#include <stdio.h>

#define FOLDED_DETAIL                                                 \
	{                                                             \
		.flags = DETAIL_STACKS | DETAIL_INLINES | DETAIL_COMM \
	}

/* Blocked and wall time are written in microseconds. */
bool folded_write(Profile *profile, FILE *out, GError **error);
