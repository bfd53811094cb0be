#include "daemon/runtimes/splice.h"

typedef struct {
	MixedStack *stack;
	const TraceHeader *trace;
	FunctionCache *functions;
} Splice;

static void add_stretch(const Splice *splice, const Stretch *stretch)
{
	const TraceEntry *entries = (const void *)(splice->trace + 1);
	size_t end = MIN((size_t)stretch->first_frame + stretch->frame_count,
			 splice->trace->size / sizeof *entries);
	for (size_t i = stretch->first_frame; i < end; i++)
		mixed_stack_add(splice->stack,
				function_cache_frame(splice->functions, splice->trace->runtime,
						     &entries[i]));
}

static bool has_generated_code(const MixedStack *stack)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (stack->frames[i].image->info.kind == IMAGE_JIT)
			return true;
	return false;
}

InterleaveOutcome splice_stretches(MixedStack *stack, GBytes *bytes, FunctionCache *functions)
{
	const TraceHeader *trace = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
	if (!trace || !trace->stretch_count || !stack->depth)
		return has_generated_code(stack) ? INTERLEAVE_MISSED : INTERLEAVE_NOT_NEEDED;

	const Splice splice = { stack, trace, functions };
	const Stretch *next = trace_stretches(trace), *end = next + trace->stretch_count;
	size_t depth = stack->depth;
	g_autofree Frame *native = g_memdup2(stack->frames, depth * sizeof(Frame));
	stack->depth = 0;
	for (size_t i = 0; i < depth; i++) {
		UserFrame place = stack->places[i];
		while (next < end && next->sp < place.stack_pointer)
			next++;
		if (next < end && place.starts_stretch)
			add_stretch(&splice, next++);
		else
			mixed_stack_add(stack, native[i]);
	}
	/* Where native frames were lost, those of the runtime outside them are still known. */
	for (; stack->cut && stack->places[depth - 1].stack_pointer && next < end; next++)
		add_stretch(&splice, next);
	return has_generated_code(stack) ? INTERLEAVE_MISSED : INTERLEAVE_DONE;
}
