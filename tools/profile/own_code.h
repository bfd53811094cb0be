/*
 * Ranks functions by how much their names tell a user: most for the code that a program's own
 * authors wrote.
 */
#pragma once

#include "tools/profile/symbols.h"

typedef enum {
	RANK_UNNAMED, /* or where every thread begins */
	RANK_KERNEL,
	RANK_LIBRARY,
	RANK_PROGRAM,
	RANK_SCRIPT_LIBRARY, /* this says more than the interpreter's own main() does */
	RANK_SCRIPT,
} CodeRank;

CodeRank code_rank(Profile *profile, const Call *call);
/* Whether it is a file of native code that is not among the system's libraries. */
bool image_is_of_program(const ImageInfo *image);
