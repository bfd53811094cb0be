/* Every event as pprof's gzipped protobuf, already symbolised, with threads as labels. */
#pragma once

#include "tools/profile/profile.h"

#include <stdio.h>

#define PPROF_DETAIL                                                                          \
	{                                                                                     \
		.flags = DETAIL_STACKS | DETAIL_ADDRESSES | DETAIL_COMM | DETAIL_EXECUTABLE | \
			 DETAIL_PID | DETAIL_TID | DETAIL_CGROUP | DETAIL_WAIT                \
	}

bool pprof_write(Profile *profile, FILE *out, GError **error);
