/* What the instructions around a sample say of a frame on arm64, which may be half made. */
#pragma once

#include "daemon/runtimes/java/walk_code_cache.h"

enum {
	JAVA_BYTECODE_REGISTER = 22,
	/* In the call stub's frame, in words from its frame pointer. */
	JAVA_CALL_WRAPPER_SLOT = -8,
	/* How many instructions are read on either side of the pc. */
	JAVA_CODE_AROUND = 24,
};

#define JAVA_NO_FRAME ((JavaShape){ 0, false, false })
#define JAVA_RET 0xd65f03c0U
#define JAVA_PUSH_RECORD 0xa9bf7bfdU /* stp x29, x30, [sp, #-16]! */
#define JAVA_POP_RECORD 0xa8c17bfdU  /* ldp x29, x30, [sp], #16 */
#define JAVA_BRANCH_TO_REGISTER (0xd61f0000U >> 10)
#define JAVA_SET_FP 0x910003fdU /* mov x29, sp */

TRACER_INLINE uint32_t java_instruction(const JavaWalk *walk, int64_t distance)
{
	return java_int(&walk->nearby, 4 * (JAVA_CODE_AROUND + distance));
}

TRACER_INLINE bool java_read_code(Tracer *tracer, JavaWalk *walk)
{
	return tracer_read(tracer, &walk->nearby, 8 * JAVA_CODE_AROUND,
			   walk->pc - 4 * JAVA_CODE_AROUND);
}

/* sub sp, sp, with a constant or a register */
TRACER_INLINE bool java_is_sub_sp(uint32_t instruction)
{
	return (instruction & 0xff8003ff) == 0xd10003ff || (instruction & 0xffe003ff) == 0xcb2003ff;
}

TRACER_INLINE bool java_is_add_sp(uint32_t instruction)
{
	return (instruction & 0xff8003ff) == 0x910003ff || (instruction & 0xffe003ff) == 0x8b2003ff;
}

/* stp x29, x30, [sp, #n] */
TRACER_INLINE bool java_saves_record(uint32_t instruction)
{
	return (instruction & 0xffc07fff) == 0xa9007bfd;
}

/* ldp x29, x30, [sp, #n] */
TRACER_INLINE bool java_loads_record(uint32_t instruction)
{
	return (instruction & 0xffc07fff) == 0xa9407bfd;
}

/* A prologue grows the stack and then saves the frame record, or pushes it and then grows it. */
TRACER_INLINE JavaShape java_prologue_shape(const JavaWalk *walk, uint64_t offset)
{
	JavaShape shape = java_whole_frame(java_blob_frame_size(walk));
	if (java_saves_record(java_instruction(walk, 0)))
		return (JavaShape){ shape.size, false, false };
	for (uint64_t back = 1; back <= JAVA_CODE_AROUND && 4 * back <= offset; back++) {
		uint32_t instruction = java_instruction(walk, -(int64_t)back);
		if (java_is_sub_sp(instruction))
			return shape;
		if (instruction == JAVA_PUSH_RECORD)
			return java_whole_frame(16);
	}
	return JAVA_NO_FRAME;
}

/* After its frame is gone, a method only polls for a safepoint. */
TRACER_INLINE bool java_is_returning(const JavaWalk *walk)
{
	for (int64_t ahead = 0; ahead < 6; ahead++) {
		uint32_t instruction = java_instruction(walk, ahead);
		if (instruction == JAVA_RET)
			return true;
		if (java_is_add_sp(instruction) || instruction == JAVA_POP_RECORD ||
		    instruction >> 26 == 5) /* b */
			break;
	}
	return false;
}

/* Sets `walk->shape` for a compiled method. False unless its frame is whole. */
TRACER_FUNCTION int java_find_method_shape(Tracer *tracer, JavaWalk *walk, uint64_t offset,
					   uint64_t prologue)
{
	if (!tracer || !walk)
		return false;
	if (!java_read_code(tracer, walk))
		walk->shape = java_whole_frame(0);
	else if (offset < prologue)
		walk->shape = java_prologue_shape(walk, offset);
	else if (java_instruction(walk, 0) == JAVA_POP_RECORD)
		walk->shape = java_whole_frame(16);
	else if (java_is_returning(walk))
		walk->shape = JAVA_NO_FRAME;
	else
		return !java_loads_record(java_instruction(walk, -1));
	return false;
}

TRACER_INLINE bool java_is_return_address(Tracer *tracer, JavaWalk *walk, uint64_t address)
{
	(void)tracer;
	return java_is_code(walk, machine_code_address(HOST_MACHINE, address));
}

/* The return address of a function that has made no frame. */
TRACER_INLINE uint64_t java_leaf_return_address(Tracer *tracer, const JavaWalk *walk)
{
	(void)walk;
	return tracer->registers.values[ARM64_LR];
}

/* If a stub's frame is not yet made or already gone, sets `walk->shape` and returns true. */
TRACER_FUNCTION int java_find_stub_shape(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk || !java_read_code(tracer, walk))
		return false;
	uint64_t link = java_leaf_return_address(tracer, walk);
	uint32_t next = java_instruction(walk, 0);
	bool has_record = walk->fp >= walk->sp && tracer_word(tracer, walk->fp + 8) == link;
	if (next == JAVA_SET_FP || next == JAVA_POP_RECORD)
		walk->shape = java_whole_frame(16);
	else if (next == JAVA_PUSH_RECORD || next == JAVA_RET || !has_record)
		walk->shape = JAVA_NO_FRAME;
	else
		return false;
	return true;
}

/*
 * The caller's stack pointer, which the interpreter keeps in a register until its new frame holds
 * it.
 */
TRACER_INLINE uint64_t java_sender_register(const Tracer *tracer, const JavaWalk *walk)
{
	return walk->target.layout.release < 20 ? tracer->registers.values[13]
						: tracer->registers.values[19];
}

/* On the way into a frame, the interpreter has the caller in registers. */
TRACER_FUNCTION int java_step_between_frames(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return false;
	uint64_t sp = java_sender_register(tracer, walk);
	uint64_t pc = java_leaf_return_address(tracer, walk);
	if (sp - walk->sp >= JAVA_LARGEST_FRAME || !java_is_return_address(tracer, walk, pc))
		return false;
	java_return_to(walk, pc, sp, walk->fp);
	return true;
}

/* An adapter notes the stack pointer in the interpreter's register before it moves it. */
TRACER_INLINE JavaStep java_step_adapter(Tracer *tracer, JavaWalk *walk)
{
	enum {
		LARGEST_GROWTH = 16 + 256 * 8 /* for the most arguments that a method can have */
	};
	uint64_t noted = java_sender_register(tracer, walk);
	java_read_code(tracer, walk);
	bool has_moved = false;
	for (int64_t back = 1; back <= JAVA_CODE_AROUND &&
			       java_instruction(walk, -back) >> 10 != JAVA_BRANCH_TO_REGISTER;
	     back++)
		has_moved |= java_is_sub_sp(java_instruction(walk, -back));
	java_return_to(walk, java_leaf_return_address(tracer, walk),
		       has_moved && noted - walk->sp < LARGEST_GROWTH ? noted : walk->sp, walk->fp);
	return JAVA_STEP_TAKEN;
}
