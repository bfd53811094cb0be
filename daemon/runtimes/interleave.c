#include "daemon/runtimes/interleave.h"

/* The frames that one native frame runs. */
typedef struct {
	uint64_t anchor; /* an address in that native frame; 0 if it is simply the next loop */
	const TraceEntry *entries;
	uint32_t count;
	uint32_t position; /* how many native frames are nearer to the leaf than these */
} Group;

typedef struct {
	const MixedStack *stack;
	const Interpreter *interpreter;
	size_t depth; /* of the native frames that are kept */
	bool is_cut;
} NativeFrames;

void mixed_stack_add(MixedStack *stack, Frame frame)
{
	if (stack->depth < stack->room)
		stack->frames[stack->depth++] = frame;
	else
		stack->cut = CUT_TOO_DEEP;
}

bool interpreter_loop_holds(const Interpreter *interpreter, UserFrame frame)
{
	uint64_t address = frame.address - frame.is_return - interpreter->target.bias;
	for (size_t i = 0; i < INTERPRETER_LOOP_PARTS; i++)
		if (address >= interpreter->loop[i].start && address < interpreter->loop[i].end)
			return true;
	return false;
}

const TraceHeader *interpreter_own_trace(const Interpreter *interpreter, GBytes *bytes)
{
	const TraceHeader *trace = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
	bool is_own = trace && trace->bias == interpreter->target.bias &&
		      trace->runtime == interpreter->target.runtime;
	return is_own && trace->size && trace->outcome != TRACE_BROKEN ? trace : NULL;
}

static bool is_loop(const NativeFrames *native, size_t index)
{
	return interpreter_loop_holds(native->interpreter, native->stack->places[index]) ||
	       (native->interpreter->jumps_to_generated_code &&
		native->stack->frames[index].image->info.kind == IMAGE_JIT);
}

static size_t count_loops(const NativeFrames *native)
{
	size_t count = 0;
	for (size_t i = 0; i < native->depth; i++)
		count += is_loop(native, i);
	return count;
}

/* A runtime that writes a perf map calls its loop through generated code, which has the name. */
static bool is_named_by_map(const NativeFrames *native)
{
	for (size_t i = 0; i + 1 < native->depth; i++)
		if (native->stack->frames[i + 1].image->info.kind == IMAGE_JIT &&
		    interpreter_loop_holds(native->interpreter, native->stack->places[i]))
			return true;
	return false;
}

/* An anchor of 0 wraps round, and so sorts last. */
static int compare_anchors(const void *left, const void *right)
{
	const Group *a = left, *b = right;
	return (a->anchor - 1 > b->anchor - 1) - (a->anchor - 1 < b->anchor - 1);
}

/* Gives the number of groups. */
static size_t find_groups(const TraceHeader *trace, Group *groups, size_t *frame_count)
{
	const TraceEntry *entry = (const void *)(trace + 1), *first = entry;
	const TraceEntry *end = entry + trace->size / sizeof *entry;
	size_t count = 0;
	bool has_many_chains = false;
	for (*frame_count = 0; entry < end; entry++) {
		bool is_anchor = entry->kind == TRACE_ANCHOR;
		*frame_count += !is_anchor;
		has_many_chains |= is_anchor && entry->number > 0;
		if (entry->kind == TRACE_FRAME && entry + 1 < end)
			continue;
		groups[count++] = (Group){ .anchor = is_anchor ? entry->value : 0,
					   .entries = first,
					   .count = entry - first + !is_anchor };
		first = entry + 1;
	}
	if (has_many_chains)
		qsort(groups, count, sizeof *groups, compare_anchors);
	return count;
}

/* Whether the native frame at `index` is the one that runs the group. */
static bool runs_group(const NativeFrames *native, size_t index, const Group *group)
{
	const UserFrame *places = native->stack->places;
	uint64_t bottom = places[index].stack_pointer;
	uint64_t top = index + 1 < native->stack->depth ? places[index + 1].stack_pointer : 0;
	if (group->anchor && bottom && top)
		return group->anchor >= bottom && group->anchor < top;
	return is_loop(native, index);
}

/* The first native frame from `index` on that runs the group, or the depth. */
static size_t find_runner(const NativeFrames *native, size_t index, const Group *group)
{
	while (index < native->depth && !runs_group(native, index, group))
		index++;
	return index;
}

/* Sets each group's position. False when the groups cannot belong to this stack. */
static bool place_groups(const NativeFrames *native, Group *groups, size_t count)
{
	size_t next = 0;
	/* A loop that is just starting or ending has no frame. */
	if (!groups[0].anchor && !native->is_cut && count_loops(native) == count + 1)
		next = find_runner(native, 0, groups) + 1;
	for (size_t i = 0; i < count; i++) {
		size_t runner = find_runner(native, next, &groups[i]);
		if (runner < native->depth)
			next = runner + 1;
		else if (native->is_cut)
			next = native->depth;
		else if (groups[i].anchor || i == 0)
			return false;
		/*
		 * Otherwise the frame has no loop of its own, like a generator that is thrown into.
		 */
		groups[i].position = next;
	}
	return true;
}

/* Inserts from the outside in, so that each native frame moves once. */
static void insert_groups(MixedStack *stack, const Group *groups, size_t count, size_t frame_count,
			  RuntimeId runtime, FunctionCache *functions)
{
	size_t native = stack->depth;
	Frame *to = stack->frames + (stack->depth += frame_count);
	while (count-- > 0) {
		const Group *group = &groups[count];
		while (native > group->position)
			*--to = stack->frames[--native];
		for (size_t i = group->count; i-- > 0;)
			*--to = function_cache_frame(functions, runtime, &group->entries[i]);
	}
}

InterleaveOutcome interleave(MixedStack *stack, const Interpreter *interpreter, GBytes *bytes,
			     FunctionCache *functions)
{
	NativeFrames native = { stack, interpreter, stack->depth, stack->cut != CUT_NONE };
	if (!stack->depth || is_named_by_map(&native))
		return INTERLEAVE_NOT_NEEDED;
	const TraceHeader *trace = interpreter_own_trace(interpreter, bytes);
	if (!trace)
		return count_loops(&native) ? INTERLEAVE_MISSED : INTERLEAVE_NOT_NEEDED;

	g_autofree Group *groups = g_new(Group, trace->size / sizeof(TraceEntry));
	size_t frame_count, count = find_groups(trace, groups, &frame_count);
	if (!frame_count || frame_count >= stack->room)
		return INTERLEAVE_MISSED;
	/* Where there is no room for both kinds, the outer native frames go: they tell less. */
	native.depth = MIN(stack->depth, stack->room - frame_count);
	native.is_cut |= native.depth < stack->depth;
	if (!place_groups(&native, groups, count))
		return INTERLEAVE_MISSED;
	if (trace->outcome == TRACE_TOO_DEEP)
		native.depth = groups[count - 1].position;
	if (native.depth < stack->depth || trace->outcome == TRACE_TOO_DEEP)
		stack->cut = CUT_TOO_DEEP;
	stack->depth = native.depth;
	insert_groups(stack, groups, count, frame_count, trace->runtime, functions);
	return INTERLEAVE_DONE;
}
