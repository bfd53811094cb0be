#include "daemon/runtimes/overlay.h"

enum {
	FRAME_RECORD_SIZE = 16
};

typedef struct {
	const TraceEntry *next, *end;
} Entries;

static bool is_generated(const Frame *frame)
{
	return frame->image->info.kind == IMAGE_JIT || frame->image->info.kind == IMAGE_ANONYMOUS;
}

static bool runs_the_language(const MixedStack *stack, const Interpreter *interpreter)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (is_generated(&stack->frames[i]) ||
		    interpreter_loop_holds(interpreter, stack->places[i]))
			return true;
	return false;
}

/* Whether each anchor is a frame that the unwinder found too, as far as that knows where it was. */
static bool anchors_fit(const MixedStack *stack, Entries entries)
{
	size_t index = 0;
	for (; entries.next < entries.end; entries.next++) {
		uint64_t top = entries.next->value + FRAME_RECORD_SIZE;
		if (entries.next->kind != TRACE_ANCHOR ||
		    entries.next->value == stack->places[0].stack_pointer)
			continue;
		while (index < stack->depth && stack->places[index].stack_pointer &&
		       stack->places[index].stack_pointer < top)
			index++;
		if (index == stack->depth)
			return stack->cut != CUT_NONE;
		if (stack->places[index].stack_pointer && stack->places[index].stack_pointer != top)
			return false;
	}
	return true;
}

/* Takes the entries up to the last anchor below `top`. */
static Entries take_below(Entries *entries, uint64_t top)
{
	Entries taken = { entries->next, entries->next };
	for (const TraceEntry *entry = entries->next; entry < entries->end; entry++) {
		if (entry->kind == TRACE_ANCHOR && entry->value >= top)
			break;
		if (entry->kind == TRACE_ANCHOR || top == UINT64_MAX)
			taken.end = entries->next = entry + 1;
	}
	return taken;
}

/*
 * The caller's stack pointer for the frame at `index`. Where that is not known, all entries that
 * are left go with the runtime's innermost frame.
 */
static uint64_t top_of_frame(const MixedStack *stack, size_t index)
{
	const Frame *frame = &stack->frames[index];
	if (index + 1 == stack->depth)
		return UINT64_MAX;
	if (stack->places[index + 1].stack_pointer)
		return stack->places[index + 1].stack_pointer;
	return is_generated(frame) || frame->image->info.holds_runtime ? UINT64_MAX : 0;
}

InterleaveOutcome overlay(MixedStack *stack, const Interpreter *interpreter, GBytes *bytes,
			  FunctionCache *functions)
{
	const TraceHeader *trace = interpreter_own_trace(interpreter, bytes);
	const TraceEntry *first = trace ? (const void *)(trace + 1) : NULL;
	Entries entries = { first, trace ? first + trace->size / sizeof *first : NULL };
	if (!trace || !stack->depth || !anchors_fit(stack, entries))
		return runs_the_language(stack, interpreter) ? INTERLEAVE_MISSED
							     : INTERLEAVE_NOT_NEEDED;

	MixedStack native = *stack;
	g_autofree Frame *frames = native.frames =
		g_memdup2(stack->frames, stack->depth * sizeof(Frame));
	bool is_too_deep = trace->outcome == TRACE_TOO_DEEP;
	stack->depth = 0;
	if (stack->cut == CUT_CALLER_UNSURE) /* the trace has that caller */
		stack->cut = CUT_NONE;
	for (size_t i = 0; i < native.depth && (!is_too_deep || entries.next < entries.end); i++) {
		if (!is_generated(&frames[i]))
			mixed_stack_add(stack, frames[i]);
		Entries own = take_below(&entries, top_of_frame(&native, i));
		for (; own.next < own.end; own.next++)
			if (own.next->kind == TRACE_FRAME)
				mixed_stack_add(
					stack,
					function_cache_frame(functions, trace->runtime, own.next));
	}
	if (is_too_deep)
		stack->cut = CUT_TOO_DEEP;
	return INTERLEAVE_DONE;
}
