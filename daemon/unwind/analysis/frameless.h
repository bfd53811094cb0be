/*
 * In code that keeps frame pointers, the lines that run before their function has made its frame,
 * after it has left it, or without one. It assumes no calling convention, so it also suits a
 * runtime's own routines, such as V8's builtins.
 */
#pragma once

#include "daemon/unwind/analysis/decoded.h"

enum {
	NOT_FRAMELESS = -1,
	/* Less the number of a register, which holds the return address while arguments are pushed.
	 */
	RETURN_IN_REGISTER = -3,
};

/* For each line, the bytes pushed since its function was called, or one of those. For g_free(). */
int32_t *frameless_lines_find(const Decoded *decoded);
