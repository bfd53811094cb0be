/* One step out of a frame of HotSpot's interpreter. */
#pragma once

#include "daemon/runtimes/java/walk_method.h"

#if HOST_IS_X86
#include "daemon/runtimes/java/walk_leaf_x86.h"
#else
#include "daemon/runtimes/java/walk_leaf_arm64.h"
#endif

/* In words from the frame pointer. */
enum {
	JAVA_SLOT_RETURN = 1,
	JAVA_SLOT_LINK = 0,
	JAVA_SLOT_SENDER_SP = -1,
	JAVA_SLOT_LAST_SP = -2, /* 0 unless it is calling another method */
	JAVA_SLOT_METHOD = -3,
	/*
	 * One slot in this range points to the current bytecode. Which one depends on the release
	 * and the machine, and the others never point there.
	 */
	JAVA_SLOT_BYTECODE_HIGH = -7,
	JAVA_SLOT_BYTECODE_LOW = -9,
};

TRACER_INLINE uint64_t java_slot(const JavaWalk *walk, int slot)
{
	return walk->nearby.words[slot - JAVA_SLOT_BYTECODE_LOW];
}

TRACER_INLINE bool java_read_slots(Tracer *tracer, JavaWalk *walk)
{
	return walk->fp - walk->sp < JAVA_LARGEST_FRAME &&
	       tracer_read(tracer, &walk->nearby,
			   8 * (JAVA_SLOT_RETURN + 1 - JAVA_SLOT_BYTECODE_LOW),
			   walk->fp + 8 * JAVA_SLOT_BYTECODE_LOW);
}

/* The place for a TRACE_FRAME: the bytecode's index plus 1, or 0 if it is outside the method. */
TRACER_INLINE uint32_t java_place(const JavaMethod *method, uint64_t bytecode)
{
	return bytecode - method->code < method->code_size ? bytecode - method->code + 1 : 0;
}

TRACER_INLINE uint32_t java_saved_place(const JavaWalk *walk, const JavaMethod *method)
{
	uint32_t place = 0;
	for (int slot = JAVA_SLOT_BYTECODE_LOW; slot <= JAVA_SLOT_BYTECODE_HIGH; slot++)
		place = java_place(method, java_slot(walk, slot)) ?: place;
	return place;
}

TRACER_INLINE JavaStep java_leave_interpreted(JavaWalk *walk, uint64_t sender_sp)
{
	if (sender_sp - walk->fp >= JAVA_LARGEST_FRAME)
		return JAVA_STEP_FAILED;
	java_return_to(walk, java_slot(walk, JAVA_SLOT_RETURN), sender_sp,
		       java_slot(walk, JAVA_SLOT_LINK));
	return JAVA_STEP_TAKEN;
}

/*
 * Whether the frame pointer is that of the innermost frame. While the interpreter enters or leaves
 * a method for compiled code, it may be that of a frame further out. Such a frame is in a call, and
 * its stack does not reach down to `walk->sp`.
 */
TRACER_INLINE bool java_is_innermost(const JavaWalk *walk)
{
	uint64_t last_sp = java_slot(walk, JAVA_SLOT_LAST_SP);
	if ((int64_t)last_sp < 0) /* later releases count words from the frame pointer */
		last_sp = walk->fp + 8 * last_sp;
	return !last_sp || last_sp - walk->sp <= 16;
}

TRACER_FUNCTION int java_step_interpreted(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return JAVA_STEP_FAILED;
	bool is_sample = walk->position == JAVA_AT_SAMPLE;
	bool has_slots = java_read_slots(tracer, walk);
	bool has_method = has_slots && walk->sp <= walk->fp + 8 * JAVA_SLOT_METHOD;
	uint64_t address = java_slot(walk, JAVA_SLOT_METHOD);
	if (has_method && java_find_method(tracer, walk, address)) {
		const JavaMethod *method = java_method_slot(walk, address);
		uint64_t bytecode = tracer->registers.values[JAVA_BYTECODE_REGISTER];
		uint32_t place = is_sample ? java_place(method, bytecode) : 0;
		if (place || !is_sample || java_is_innermost(walk))
			return tracer_add(tracer, TRACE_FRAME, method->fingerprint,
					  place ?: java_saved_place(walk, method))
				       ? java_leave_interpreted(
						 walk, java_slot(walk, JAVA_SLOT_SENDER_SP))
				       : JAVA_STEP_TOO_DEEP;
	}
	if (!is_sample || !tracer_add_stub(tracer, walk->interpreter_name))
		return JAVA_STEP_FAILED;
	if (has_slots && !has_method)
		return java_leave_interpreted(walk, walk->sp < walk->fp
							    ? java_slot(walk, JAVA_SLOT_SENDER_SP)
							    : java_sender_register(tracer, walk));
	return java_step_between_frames(tracer, walk) ? JAVA_STEP_TAKEN : JAVA_STEP_FAILED;
}
