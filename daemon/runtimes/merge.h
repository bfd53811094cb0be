/* Adds a trace to a native stack, in the way that suits where its runtime keeps frames. */
#pragma once

#include "daemon/runtimes/overlay.h"
#include "daemon/runtimes/splice.h"

/* As interleave(). */
static inline InterleaveOutcome runtime_merge(MixedStack *stack, const Interpreter *interpreter,
					      GBytes *trace, FunctionCache *functions)
{
	switch (runtime_frames(interpreter->target.runtime)) {
	case FRAMES_IN_STRETCHES:
		return splice_stretches(stack, trace, functions);
	case FRAMES_WITH_RECORDS:
		return overlay(stack, interpreter, trace, functions);
	default:
		return interleave(stack, interpreter, trace, functions);
	}
}
