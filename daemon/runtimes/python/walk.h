/*
 * Finds a thread's states in CPython's lists, and follows their frames. The thread may have been
 * stopped between any two instructions, so a chain counts only if it ends as a whole one does.
 */
#pragma once

#include "daemon/runtimes/python/walk_code.h"

enum {
	PYTHON_MAX_THREADS = 4096,
	PYTHON_MAX_CHAINS = 8, /* a thread has one for each interpreter that it is in */
	PYTHON_THREAD_BITS = 8,
	PYTHON_THREAD_REACH = 4096,
	PYTHON_LONGEST_CODE = 1 << 26,
	/* Values of a frame's `owner`. */
	PYTHON_OWNED_BY_GENERATOR = 1,
	PYTHON_OWNED_BY_LOOP = 3,
};

typedef struct {
	uint64_t frame;
	uint64_t cframe;
} PythonChain;

typedef struct {
	uint64_t tid;
	uint64_t state;
} PythonThread;

typedef struct PythonWalk {
	uint64_t interpreter, state; /* the next to look at */
	uint64_t has_one_interpreter;
	uint64_t chain_count, chains_done;
	PythonChain chain, chains[PYTHON_MAX_CHAINS];
	TracerObject object;
	PythonCodes codes;
	PythonThread threads[1 << PYTHON_THREAD_BITS]; /* each thread's last known state */
} PythonWalk;

TRACER_INLINE PythonThread *python_thread_slot(const Tracer *tracer, PythonWalk *walk)
{
	return &walk->threads[tracer->tid % (1 << PYTHON_THREAD_BITS)];
}

/* Notes the chain of a state that is this thread's and has frames. False if it cannot be read. */
TRACER_FUNCTION int python_try_state(Tracer *tracer, PythonWalk *walk, uint64_t state)
{
	if (!tracer || !walk)
		return false;
	const PythonLayout *layout = &walk->codes.target.layout;
	if (!tracer_read(tracer, &walk->object, (uint8_t)(layout->thread_id + 8), state))
		return false;
	uint64_t thread = object_word(&walk->object, layout->thread_id);
	if (tracer->thread_pointer - thread >= PYTHON_THREAD_REACH)
		return true;
	PythonChain chain = { object_word(&walk->object, layout->thread_frame), 0 };
	if (layout->cframe_previous) {
		chain.cframe = chain.frame;
		chain.frame = tracer_word(tracer, chain.cframe + layout->cframe_frame);
	}
	if (chain.frame && walk->chain_count < PYTHON_MAX_CHAINS) {
		walk->chains[at_most(walk->chain_count++, PYTHON_MAX_CHAINS - 1)] = chain;
		*python_thread_slot(tracer, walk) = (PythonThread){ tracer->tid, state };
	}
	return true;
}

static long python_visit_state(uint64_t index, TracerLoop *loop)
{
	(void)index;
	Tracer *tracer = loop->tracer;
	PythonWalk *walk = loop->walk;
	const PythonLayout *layout = &walk->codes.target.layout;
	if (!walk->state) {
		uint64_t interpreter = walk->interpreter;
		if (!interpreter)
			return true;
		walk->state = tracer_word(tracer, interpreter + layout->interpreter_threads);
		walk->interpreter = tracer_word(tracer, interpreter + layout->interpreter_next);
		return false;
	}
	if (!python_try_state(tracer, walk, walk->state)) {
		tracer->header.outcome = TRACE_BROKEN;
		return true;
	}
	walk->state = object_word(&walk->object, layout->thread_next);
	return walk->chain_count && walk->has_one_interpreter;
}

TRACER_INLINE void python_find_chains(Tracer *tracer, PythonWalk *walk)
{
	const PythonTarget *target = &walk->codes.target;
	walk->state = walk->chain_count = walk->chains_done = walk->chain.frame = 0;
	walk->interpreter = tracer_word(tracer, target->runtime + target->layout.first_interpreter);
	if (!walk->interpreter)
		return;
	walk->has_one_interpreter =
		!tracer_word(tracer, walk->interpreter + target->layout.interpreter_next);
	const PythonThread *last = python_thread_slot(tracer, walk);
	if (walk->has_one_interpreter && last->tid == tracer->tid)
		python_try_state(tracer, walk, last->state);
	if (!walk->chain_count)
		tracer_repeat(PYTHON_MAX_THREADS, python_visit_state,
			      &(TracerLoop){ tracer, walk });
}

/* Adds the frame in `walk->object`, unless a traceback would leave it out. False to stop. */
TRACER_FUNCTION int python_add_frame(Tracer *tracer, PythonWalk *walk)
{
	enum {
		TAG_BITS = 3 /* of a reference, from 3.14 */
	};
	if (!tracer || !walk)
		return false;
	const PythonLayout *layout = &walk->codes.target.layout;
	const TracerObject *frame = &walk->object;
	uint64_t address = object_word(frame, layout->frame_code) & ~(uint64_t)TAG_BITS;
	if (!python_find_code(tracer, &walk->codes, address))
		return tracer_mark_broken(tracer);
	const PythonCode *code = python_code_slot(&walk->codes, address);
	if (layout->minor <= 10) {
		int32_t last = (int32_t)object_half(frame, layout->frame_instruction);
		uint32_t at = last < 0 ? 0 : (uint32_t)last << (layout->minor == 10);
		return tracer_add(tracer, TRACE_FRAME_IN_OWN_LOOP, code->fingerprint, at);
	}

	uint64_t bytecode = address + layout->code_size;
	uint64_t copy = layout->frame_copy ? object_half(frame, layout->frame_copy) : 0;
	if (copy)
		bytecode = tracer_word(tracer, code->copies + 8 * (1 + copy));
	/* Up to 3.12, a frame that has not begun points just before its first instruction. */
	int64_t at = (int64_t)(object_word(frame, layout->frame_instruction) - bytecode);
	if (at < -2 || at > PYTHON_LONGEST_CODE)
		return tracer_mark_broken(tracer);
	if (at < (int64_t)code->first_traceable &&
	    frame->bytes[layout->frame_owner] != PYTHON_OWNED_BY_GENERATOR)
		return true;
	return tracer_add(tracer, TRACE_FRAME, code->fingerprint, at < 0 ? 0 : at);
}

/* In 3.11, each loop has a _PyCFrame on the C stack, which knows the innermost frame it runs. */
TRACER_INLINE bool python_leave_cframe(Tracer *tracer, PythonWalk *walk)
{
	const PythonLayout *layout = &walk->codes.target.layout;
	uint64_t inner = walk->chain.cframe;
	walk->chain.cframe = tracer_word(tracer, inner + layout->cframe_previous);
	if (!walk->chain.cframe ||
	    tracer_word(tracer, walk->chain.cframe + layout->cframe_frame) != walk->chain.frame)
		return tracer_mark_broken(tracer);
	return tracer_add(tracer, TRACE_ANCHOR, inner, walk->chains_done - 1);
}

/* False to stop. */
TRACER_FUNCTION int python_step(Tracer *tracer, PythonWalk *walk)
{
	if (!tracer || !walk)
		return false;
	const PythonLayout *layout = &walk->codes.target.layout;
	const TracerObject *frame = &walk->object;
	if (!walk->chain.frame) {
		if (walk->chains_done >= walk->chain_count)
			return false;
		walk->chain = walk->chains[at_most(walk->chains_done++, PYTHON_MAX_CHAINS - 1)];
	}
	uint64_t address = walk->chain.frame;
	if (!tracer_read(tracer, &walk->object, layout->frame_size, address))
		return tracer_mark_broken(tracer);
	walk->chain.frame = object_word(frame, layout->frame_previous);

	/* From 3.12, each loop begins with a frame that runs nothing, and lies on the C stack. */
	if (layout->minor >= 12 && frame->bytes[layout->frame_owner] >= PYTHON_OWNED_BY_LOOP)
		return tracer_add(tracer, TRACE_ANCHOR, address, walk->chains_done - 1);
	if (!python_add_frame(tracer, walk))
		return false;
	if (layout->frame_is_entry && frame->bytes[layout->frame_is_entry])
		return python_leave_cframe(tracer, walk);
	return walk->chain.frame || layout->minor <= 10 || tracer_mark_broken(tracer);
}

static long python_visit_frame(uint64_t index, TracerLoop *loop)
{
	(void)index;
	return tracer_stop_if(!python_step(loop->tracer, loop->walk));
}

TRACER_FUNCTION int python_walk(Tracer *tracer, PythonWalk *walk, const PythonTarget *target)
{
	if (!tracer || !walk || !target)
		return false;
	PythonTarget *placed = &walk->codes.target;
	*placed = *target;
	placed->runtime += tracer->header.bias;
	for (int type = 0; type < PYTHON_TYPE_COUNT; type++)
		placed->types[type] += tracer->header.bias;
	walk->codes.file.object = 0;

	python_find_chains(tracer, walk);
	if (tracer->header.outcome != TRACE_WHOLE)
		return false;
	tracer_repeat(3 * TRACE_MAX_FRAMES, python_visit_frame, &(TracerLoop){ tracer, walk });
	if (walk->chain.frame && tracer->header.outcome == TRACE_WHOLE)
		return tracer_mark_broken(tracer); /* it goes round in a circle */
	return true;
}
