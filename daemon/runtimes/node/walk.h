/*
 * Follows the frame pointers of a thread that runs V8. Below its saved frame pointer, a JavaScript
 * frame has a context, its function and a count of arguments; V8's other frames have their type.
 */
#pragma once

#include "daemon/runtimes/node/walk_code.h"
#include "daemon/runtimes/node/walk_interpreted.h"
#include "daemon/unwind/leaf.h"

enum {
	V8_ENTRY_FRAME = 1, /* this and the next are calls from C++ */
	V8_CONSTRUCT_ENTRY_FRAME = 2,
	V8_EXIT_FRAME = 3, /* to C++ */
	/*
	 * How far below its frame pointer an entry frame saves that of the exit frame outside it.
	 */
	V8_OUTER_EXIT = HOST_IS_X86 ? 64 : 24,
	NODE_LARGEST_FRAME = 1 << 20,
	NODE_LARGEST_EXIT_FRAME = 512,
	NODE_MAX_ARGUMENTS = 1 << 16,
	NODE_SOUGHT_WORDS = 2048,
	NODE_PUSHED_WORDS = 8, /* the most that a builtin without a frame pushes */
};

typedef struct {
	/* Optimised frames have neither of these, and only interpreted frames have `offset`. */
	uint64_t offset, bytecode;
	uint64_t argument_count;
	uint64_t function; /* in an exit frame, its stack pointer */
	uint64_t context;  /* or twice the frame's type */
	uint64_t caller_fp, caller_pc;
	uint64_t new_target, target; /* of a call of a builtin in C++ */
} NodeFrame;

typedef struct NodeWalk {
	uint64_t pc, sp, fp;
	uint64_t is_leaf;
	uint64_t has_met_v8;
	uint64_t interpreter; /* a return address that this trace has found in the interpreter */
	NodeFrame frame;
	NodeCode code;
} NodeWalk;

TRACER_INLINE bool node_read_frame(Tracer *tracer, NodeWalk *walk, uint64_t fp)
{
	return fp % 8 == 0 && fp - walk->sp < NODE_LARGEST_FRAME &&
	       tracer_read(tracer, &walk->frame, sizeof walk->frame,
			   fp - __builtin_offsetof(NodeFrame, caller_fp));
}

TRACER_INLINE bool node_is_in_cpp(const NodeTarget *target, uint64_t pc)
{
	return pc >= target->text_start && pc < target->text_end &&
	       (pc < target->builtins_start || pc >= target->builtins_end);
}

/* Moves the walk to the frame at `fp`, if that is one through which V8 called C++. */
TRACER_FUNCTION int node_try_exit_frame(Tracer *tracer, NodeWalk *walk, uint64_t fp)
{
	if (!tracer || !walk || !node_read_frame(tracer, walk, fp))
		return false;
	const NodeLayout *layout = &walk->code.functions.heap.target.layout;
	const NodeFrame *frame = &walk->frame;
	uint64_t type = frame->context / 2;
	if (frame->context % 2 || !type ||
	    (type != V8_EXIT_FRAME && type != layout->builtin_exit &&
	     type != layout->callback_exit) ||
	    fp - frame->function > NODE_LARGEST_EXIT_FRAME ||
	    frame->caller_fp - fp - 1 > NODE_LARGEST_FRAME)
		return false;
	walk->pc = walk->is_leaf = 0;
	walk->sp = frame->function;
	walk->fp = fp;
	walk->has_met_v8 = true;
	return true;
}

static long node_seek_exit_frame(uint64_t index, TracerLoop *loop)
{
	NodeWalk *walk = loop->walk;
	uint64_t at = walk->sp + 8 * index, offset = at % NODE_WINDOW;
	if ((!index || !offset) &&
	    !tracer_read(loop->tracer, &walk->code.window, NODE_WINDOW, at - offset))
		return true;
	return tracer_stop_if(walk->code.window.words[offset / 8] - 1 < UINT8_MAX &&
			      node_try_exit_frame(loop->tracer, walk, at + 8));
}

/*
 * A leaf without a frame has its return address in a register, or near the top of the stack. This
 * gives candidate number `index`, or 0 if that cannot be a return address.
 */
TRACER_FUNCTION uint64_t node_likely_return(Tracer *tracer, NodeWalk *walk, uint64_t index)
{
	if (!tracer || !walk)
		return 0;
	uint64_t at = walk->sp + 8 * index - (HOST_IS_X86 ? 0 : 8);
	uint64_t word =
		at < walk->sp ? tracer->registers.values[ARM64_LR] : tracer_word(tracer, at);
	uint64_t pc = machine_code_address(HOST_MACHINE, word);
	if (at >= walk->fp || !(pc >> 16) || pc >> 48)
		return 0;
	return !HOST_IS_X86 || x86_may_end_in_call(tracer_word(tracer, pc - 8)) ? pc : 0;
}

/* The SharedFunctionInfo of `walk->frame`, or 0 if that is no complete frame of a function. */
TRACER_INLINE uint64_t node_frame_function(Tracer *tracer, NodeWalk *walk)
{
	NodeHeap *heap = &walk->code.functions.heap;
	const NodeLayout *layout = &heap->target.layout;
	const NodeFrame *frame = &walk->frame;
	bool is_builtin = frame->context == 2 * (uint64_t)layout->builtin_exit;
	/* A C++ frame may hold such values too, but C++ never calls JavaScript directly. */
	if (walk->fp - walk->sp < (is_builtin ? 8 : 3 * 8) ||
	    node_is_in_cpp(&heap->target, machine_code_address(HOST_MACHINE, frame->caller_pc)) ||
	    (!is_builtin && (frame->context % 8 != 1 || frame->argument_count >> 32 ||
			     (uint32_t)frame->argument_count >= NODE_MAX_ARGUMENTS)) ||
	    !node_read_as(tracer, heap, is_builtin ? frame->target : frame->function,
			  layout->function_shared + 8, V8_FUNCTION))
		return 0;
	return object_word(&heap->object, layout->function_shared);
}

/* Whether the code that was found last is that of `walk->frame`, which has this function. */
TRACER_INLINE bool node_runs_frame(const NodeWalk *walk, uint64_t shared)
{
	const NodeCode *code = &walk->code;
	return code->shared ? code->shared == shared
			    : code->data & 1 && code->data == walk->frame.bytecode;
}

/* The place of `walk->frame` if the interpreter runs it. */
TRACER_FUNCTION uint64_t node_frame_place(Tracer *tracer, NodeWalk *walk)
{
	if (!tracer || !walk || (uint32_t)walk->frame.offset ||
	    walk->fp - walk->sp < __builtin_offsetof(NodeFrame, caller_fp))
		return NODE_NO_POSITION;
	const NodeLayout *layout = &walk->code.functions.heap.target.layout;
	if (!walk->code.call_count && node_is_in_handler(tracer))
		return node_handler_place(tracer, layout, walk->frame.bytecode);
	uint64_t pc = walk->is_leaf ? node_likely_return(tracer, walk, 0) : walk->pc;
	if (!pc || (pc != walk->interpreter && !node_returns_to_interpreter(tracer, pc)))
		return NODE_NO_POSITION;
	walk->interpreter = pc;
	return node_interpreted_place(layout, walk->frame.offset >> 32);
}

/* Notes the functions of `walk->frame`. False to stop. */
TRACER_FUNCTION int node_note_functions(Tracer *tracer, NodeWalk *walk)
{
	if (!tracer || !walk)
		return false;
	NodeCode *code = &walk->code;
	const NodeTarget *target = &code->functions.heap.target;
	uint64_t shared = node_frame_function(tracer, walk);
	bool is_generated = walk->pc && walk->pc != walk->interpreter &&
			    (walk->pc < target->text_start || walk->pc >= target->text_end);
	bool has_code = is_generated && (shared || walk->is_leaf) &&
			node_find_code(tracer, code, walk->pc - !walk->is_leaf);
	if (has_code && !node_runs_frame(walk, shared)) {
		/* The leaf has not yet made its frame, or has already left it. */
		if (walk->is_leaf && code->shared)
			node_note_call(code, code->shared, NODE_NO_POSITION, walk->sp);
		has_code = false;
	}
	if (!shared)
		return true;
	walk->has_met_v8 = true;
	bool is_at_call = !walk->is_leaf || !has_code;
	uint64_t place = has_code ? NODE_NO_POSITION : node_frame_place(tracer, walk);
	for (int i = 0;
	     walk->is_leaf && !has_code && place == NODE_NO_POSITION && i < NODE_PUSHED_WORDS;
	     i++) {
		uint64_t pc = node_likely_return(tracer, walk, i);
		has_code =
			pc && node_find_code(tracer, code, pc - 1) && node_runs_frame(walk, shared);
	}
	if (has_code && !code->shared)
		place = NODE_IN_BASELINE_CODE + (code->address - code->start);
	else if (has_code && !code->is_maglev)
		return node_note_optimised(tracer, code, walk->fp);
	else if (has_code && is_at_call)
		return node_note_maglev(tracer, code, walk->fp);
	return node_note_call(code, shared, place, walk->fp);
}

/* False to stop. */
TRACER_INLINE bool node_step(Tracer *tracer, NodeWalk *walk)
{
	if (!node_read_frame(tracer, walk, walk->fp))
		return false;
	const NodeFrame *frame = &walk->frame;
	bool is_cpp = node_is_in_cpp(&walk->code.functions.heap.target, walk->pc);
	walk->has_met_v8 |= is_cpp;
	if ((!is_cpp || walk->is_leaf) && !node_note_functions(tracer, walk))
		return false;
	/* The C++ that called V8 here need not keep frame pointers. */
	bool is_entry = frame->context == 2 * V8_ENTRY_FRAME ||
			frame->context == 2 * V8_CONSTRUCT_ENTRY_FRAME;
	uint64_t fp = walk->fp;
	walk->is_leaf = false;
	walk->pc = machine_code_address(HOST_MACHINE, frame->caller_pc);
	walk->sp = fp + 16;
	walk->fp = frame->caller_fp;
	if (is_entry && !is_cpp)
		node_try_exit_frame(tracer, walk, tracer_word(tracer, fp - V8_OUTER_EXIT));
	return true;
}

static long node_visit_frame(uint64_t index, TracerLoop *loop)
{
	(void)index;
	return tracer_stop_if(!node_step(loop->tracer, loop->walk));
}

static long node_name_call(uint64_t index, TracerLoop *loop)
{
	Tracer *tracer = loop->tracer;
	NodeCode *code = &((NodeWalk *)loop->walk)->code;
	const NodeCall *call = &code->calls[at_most(index, TRACE_MAX_FRAMES)];
	if (!node_open_function(tracer, &code->functions, call->shared))
		return tracer_stop_if(!tracer_mark_broken(tracer));
	return tracer_stop_if(!node_add_frame(tracer, &code->functions, call->place) ||
			      (call->anchor && !tracer_add(tracer, TRACE_ANCHOR, call->anchor, 0)));
}

TRACER_INLINE void node_start(const Tracer *tracer, NodeWalk *walk, const NodeTarget *target)
{
	NodeFunctions *functions = &walk->code.functions;
	NodeTarget *placed = &functions->heap.target;
	*placed = *target;
	placed->text_start += tracer->header.bias;
	placed->text_end += tracer->header.bias;
	placed->builtins_start += tracer->header.bias;
	placed->builtins_end += tracer->header.bias;
	functions->script = functions->lines.script.key = 0;
	functions->lines.blocks_left = NODE_BLOCKS_PER_TRACE;
	walk->pc = tracer->registers.pc;
	walk->sp = tracer->registers.values[machine_sp(HOST_MACHINE)];
	walk->fp = tracer->registers.values[machine_fp(HOST_MACHINE)];
	walk->is_leaf = true;
	walk->has_met_v8 = walk->interpreter = walk->code.call_count = 0;
}

TRACER_FUNCTION int node_walk(Tracer *tracer, NodeWalk *walk, const NodeTarget *target)
{
	if (!tracer || !walk || !target)
		return false;
	node_start(tracer, walk, target);
	TracerLoop loop = { tracer, walk };
	tracer_repeat(WALK_MAX_FRAMES, node_visit_frame, &loop);
	if (!walk->has_met_v8) {
		/* The leaf is in a library that has put the frame pointer to other use. */
		walk->sp = tracer->registers.values[machine_sp(HOST_MACHINE)] & ~(uint64_t)7;
		tracer_repeat(NODE_SOUGHT_WORDS, node_seek_exit_frame, &loop);
		tracer_repeat(walk->has_met_v8 ? WALK_MAX_FRAMES : 0, node_visit_frame, &loop);
	}
	if (tracer->header.outcome == TRACE_WHOLE)
		tracer_repeat(walk->code.call_count, node_name_call, &loop);
	return true;
}
