/*
 * Lays a trace over a native stack that already has each of its frames, found by frame pointers.
 * Its functions take the place of the generated code. An anchor is a frame pointer, or for a leaf
 * without one the stack pointer.
 */
#pragma once

#include "daemon/runtimes/interleave.h"

/* As interleave(). */
InterleaveOutcome overlay(MixedStack *stack, const Interpreter *interpreter, GBytes *bytes,
			  FunctionCache *functions);
