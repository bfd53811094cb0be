/*
 * Puts the frames of a trace among the native ones. Each goes just outside the frame of the
 * interpreter's loop that runs it, so the leaf stays the instruction that was sampled.
 */
#pragma once

#include "daemon/runtimes/function_cache.h"
#include "daemon/unwind/registers.h"

/* The user part of a stack, the leaf first. */
typedef struct {
	Frame *frames;
	size_t depth;
	size_t room; /* in `frames` */
	CutReason cut;
	const UserFrame *places; /* the native frames as they were unwound, before any were added */
} MixedStack;

typedef enum {
	INTERLEAVE_NOT_NEEDED, /* it runs none of the language's code, or its frames have names */
	INTERLEAVE_DONE,
	INTERLEAVE_MISSED, /* no frame was traced, or none fits the stack, which is unchanged */
} InterleaveOutcome;

/* Adds the next outer frame, or cuts the stack if there is no room. */
void mixed_stack_add(MixedStack *stack, Frame frame);

bool interpreter_loop_holds(const Interpreter *interpreter, UserFrame frame);
/*
 * The header of `bytes`, if that is a trace of this interpreter with frames that can be trusted;
 * else NULL.
 */
const TraceHeader *interpreter_own_trace(const Interpreter *interpreter, GBytes *bytes);

/* `interpreter` has the process's bias. `bytes` is a trace from function_cache_learn(), or NULL. */
InterleaveOutcome interleave(MixedStack *stack, const Interpreter *interpreter, GBytes *bytes,
			     FunctionCache *functions);
