/*
 * In code that keeps frame pointers, the lines that run before their function has made its frame,
 * after it has left it, or without one. It assumes no calling convention, so it also suits a
 * runtime's own routines, such as V8's builtins.
 */
#pragma once

#include "daemon/unwind/analysis/decoded.h"

enum {
	NOT_FRAMELESS = -1,
	CALLER_UNSURE = -2, /* as while the return address is in a register */
};

/*
 * Gives for each line how many bytes lie on top of the return address, or NOT_FRAMELESS, or
 * CALLER_UNSURE. On arm64 the address is in the link register, and the count is 0. Free the array
 * with g_free().
 */
int32_t *frameless_lines_find(const Decoded *decoded);
