/* LLVM's text format of sample profiles, for clang's -fprofile-sample-use. */
#pragma once

#include "tools/profile/profile.h"

#include <stdio.h>

#define LLVM_SAMPLE_DETAIL                                                    \
	{                                                                     \
		.flags = DETAIL_STACKS | DETAIL_ADDRESSES | DETAIL_EXECUTABLE \
	}

bool llvm_sample_write(Profile *profile, FILE *out, GError **error);
