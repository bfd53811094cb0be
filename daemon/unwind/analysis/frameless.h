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
 * For each line, the bytes that lie on top of the return address, or one of those. On arm64, where
 * that is in the link register, they are given as 0. For g_free().
 */
int32_t *frameless_lines_find(const Decoded *decoded);
