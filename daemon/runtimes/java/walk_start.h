/*
 * Finds the innermost Java frame of a thread that may be running native code. A guess does no harm:
 * it counts only if its frames lead to the JVM's call stub.
 */
#pragma once

#include "daemon/runtimes/java/walk_interpreted.h"

enum {
	/* The C library keeps the JVM's pointer to its thread this near to the thread pointer. */
	JAVA_THREAD_SEARCH = 2048,
	JAVA_MAX_NATIVE_FRAMES = 24,
};

/*
 * Starts at the frame that a JavaFrameAnchor has noted for a call out of Java, if that lies above
 * `walk->sp`.
 */
TRACER_FUNCTION int java_start_at_anchor(Tracer *tracer, JavaWalk *walk, uint64_t anchor)
{
	if (!tracer || !walk)
		return false;
	const JavaLayout *layout = &walk->target.layout;
	uint64_t sp = tracer_word(tracer, anchor + layout->anchor_sp);
	if (sp < walk->sp)
		return false;
	uint64_t pc =
		tracer_word(tracer, anchor + layout->anchor_pc) ?: tracer_word(tracer, sp - 8);
	if (!java_is_code(walk, machine_code_address(HOST_MACHINE, pc)))
		return false;
	java_return_to(walk, pc, sp, tracer_word(tracer, anchor + layout->anchor_fp));
	return true;
}

TRACER_INLINE uint64_t java_thread_in_slot(Tracer *tracer, uint64_t slot)
{
	return tracer_word(tracer, tracer->thread_pointer - JAVA_THREAD_SEARCH + 8 * slot);
}

/* Whether the slot points to a JavaThread whose stack this is. */
TRACER_FUNCTION int java_is_own_thread(Tracer *tracer, JavaWalk *walk, uint64_t slot)
{
	if (!tracer || !walk)
		return false;
	const JavaLayout *layout = &walk->target.layout;
	uint64_t thread = java_thread_in_slot(tracer, slot);
	if (thread < 1 << 16 || thread % 8 || thread >> 48)
		return false;
	uint64_t base = tracer_word(tracer, thread + layout->thread_stack_base);
	uint64_t size = tracer_word(tracer, thread + layout->thread_stack_size);
	return base - walk->sp < size && size <= UINT32_MAX && (base | size) % 4096 == 0;
}

static long java_try_thread_slot(uint64_t slot, TracerLoop *loop)
{
	JavaWalk *walk = loop->walk;
	if (!java_is_own_thread(loop->tracer, walk, slot))
		return 0;
	walk->thread_slot = slot;
	return 1;
}

TRACER_FUNCTION int java_start_at_thread(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return false;
	if (!java_is_own_thread(tracer, walk, walk->thread_slot)) {
		tracer_repeat(JAVA_THREAD_SEARCH / 4, java_try_thread_slot,
			      &(TracerLoop){ tracer, walk });
		if (!java_is_own_thread(tracer, walk, walk->thread_slot))
			return false;
	}
	return java_start_at_anchor(tracer, walk,
				    java_thread_in_slot(tracer, walk->thread_slot) +
					    walk->target.layout.thread_anchor);
}

/* A short call into the JVM notes no anchor, but the JVM's own code keeps frame pointers. */
TRACER_FUNCTION int java_start_by_frame_pointers(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return false;
	for (int i = 0; i < JAVA_MAX_NATIVE_FRAMES; i++) {
		walk->shape = java_frame_by_pointer(walk);
		if (java_step_by_shape(tracer, walk) != JAVA_STEP_TAKEN)
			return false;
		if (java_is_code(walk, walk->pc))
			return true;
	}
	return false;
}

TRACER_INLINE bool java_start(Tracer *tracer, JavaWalk *walk)
{
	const Registers *registers = &tracer->registers;
	walk->pc = registers->pc;
	walk->sp = registers->values[machine_sp(HOST_MACHINE)];
	walk->fp = registers->values[machine_fp(HOST_MACHINE)];
	walk->position = registers->is_return ? JAVA_AT_RETURN : JAVA_AT_SAMPLE;
	if (java_is_code(walk, walk->pc) && registers->known >> machine_sp(HOST_MACHINE) & 1)
		return true;
	if (java_start_at_thread(tracer, walk))
		return true;
	if (!registers->is_return &&
	    java_is_return_address(tracer, walk, java_leaf_return_address(tracer, walk))) {
		walk->shape = JAVA_NO_FRAME;
		return java_step_by_shape(tracer, walk) == JAVA_STEP_TAKEN;
	}
	return java_start_by_frame_pointers(tracer, walk);
}
