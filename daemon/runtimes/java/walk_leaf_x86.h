/* What the instructions around a sample say of a frame on x86-64, which may be half made. */
#pragma once

#include "daemon/runtimes/java/walk_code_cache.h"

enum {
	JAVA_BYTECODE_REGISTER = X86_R12 + 1,
	/* In the call stub's frame, in words from its frame pointer. */
	JAVA_CALL_WRAPPER_SLOT = -6,
	/* How much code is read on either side of the pc. */
	JAVA_CODE_AROUND = 48,

	JAVA_PUSH_RBP = 0x55,
	JAVA_POP_RBP = 0x5d,
	JAVA_RET = 0xc3,
};

#define JAVA_NO_FRAME ((JavaShape){ 8, true, false })

/* The three bytes at that distance from the pc, the first one highest. */
TRACER_INLINE uint32_t java_opcode(const JavaWalk *walk, int64_t distance)
{
	const uint8_t *at =
		&walk->nearby.bytes[at_most(JAVA_CODE_AROUND + distance, 2 * JAVA_CODE_AROUND)];
	return at[0] << 16 | at[1] << 8 | at[2];
}

TRACER_INLINE bool java_read_code(Tracer *tracer, JavaWalk *walk, uint64_t address)
{
	return tracer_read(tracer, &walk->nearby, 2 * JAVA_CODE_AROUND, address - JAVA_CODE_AROUND);
}

TRACER_INLINE bool java_is_sub_rsp(uint32_t opcode)
{
	return opcode == 0x4883ec || opcode == 0x4881ec;
}

TRACER_INLINE bool java_is_mov_rbp_rsp(uint32_t opcode)
{
	return opcode == 0x488bec || opcode == 0x4889e5;
}

/* The length of an instruction that may stand between a frame's end and its `ret`; else 0. */
TRACER_FUNCTION int java_epilogue_length(uint32_t opcode)
{
	/* Polls for a safepoint through the thread in r15, and checks it for an exception. */
	if (opcode == 0x493b67 || opcode == 0x4d8b57)
		return 4;
	if (opcode == 0x493ba7 || opcode == 0x4d8b97)
		return 7;
	if (opcode == 0x49837f || opcode == 0x49817f)
		return opcode == 0x49837f ? 5 : 8;
	if (opcode == 0x418502) /* test [r10], eax */
		return 3;
	if (opcode >> 8 == 0x8505 || opcode >> 8 == 0x0f87 || opcode >> 8 == 0x0f85)
		return 6;		       /* test [rip + n], eax; ja; jne */
	return opcode >> 8 == 0x49ba ? 10 : 0; /* mov r10, n */
}

TRACER_INLINE bool java_is_returning(const JavaWalk *walk)
{
	int64_t distance = 0;
	for (int i = 0; i < 4; i++) {
		uint32_t opcode = java_opcode(walk, distance);
		if (opcode >> 16 == JAVA_RET)
			return true;
		distance += java_epilogue_length(opcode);
	}
	return false;
}

/* A prologue pushes rbp and then grows the stack, or grows it and then saves rbp. */
TRACER_INLINE JavaShape java_prologue_shape(const JavaWalk *walk, uint64_t offset)
{
	uint32_t next = java_opcode(walk, 0);
	JavaShape shape = java_whole_frame(java_blob_frame_size(walk));
	if (java_is_mov_rbp_rsp(next) && walk->nearby.bytes[JAVA_CODE_AROUND - 1] == JAVA_PUSH_RBP)
		return java_whole_frame(16);
	if (java_is_sub_rsp(next)) {
		const uint8_t *at = &walk->nearby.bytes[JAVA_CODE_AROUND];
		uint32_t growth = next == 0x4883ec ? at[3] : at[3] | at[4] << 8 | at[5] << 16;
		return shape.size - growth == 16 ? java_whole_frame(16) : JAVA_NO_FRAME;
	}
	shape.has_frame_pointer = next != 0x48896c && next != 0x4889ac; /* mov [rsp + n], rbp */
	for (uint64_t back = 4; back <= JAVA_CODE_AROUND && back <= offset; back++)
		if (java_is_sub_rsp(java_opcode(walk, -(int64_t)back)))
			return shape;
	return JAVA_NO_FRAME;
}

/* Sets `walk->shape` for a compiled method. False unless its frame is whole. */
TRACER_FUNCTION int java_find_method_shape(Tracer *tracer, JavaWalk *walk, uint64_t offset,
					   uint64_t prologue)
{
	if (!tracer || !walk)
		return false;
	if (!java_read_code(tracer, walk, walk->pc))
		walk->shape = java_whole_frame(0);
	else if (offset < prologue)
		walk->shape = java_prologue_shape(walk, offset);
	else if (java_opcode(walk, 0) >> 16 == JAVA_POP_RBP)
		walk->shape = java_whole_frame(16);
	else if (java_is_returning(walk))
		walk->shape = JAVA_NO_FRAME;
	else
		return true;
	return false;
}

/*
 * Whether `address` may be a return address. The interpreter pushes its own, so no call need come
 * before those.
 */
TRACER_FUNCTION int java_is_return_address(Tracer *tracer, JavaWalk *walk, uint64_t address)
{
	if (!tracer || !walk || !java_is_code(walk, address))
		return false;
	uint64_t before = tracer_word(tracer, address - 8);
	return java_is_interpreter(walk, address) || address == walk->call_stub_return ||
	       (uint8_t)(before >> 24) == 0xe8 || (uint8_t)(before >> 48) == 0xff;
}

/* The return address of a function that has made no frame. */
TRACER_INLINE uint64_t java_leaf_return_address(Tracer *tracer, const JavaWalk *walk)
{
	return tracer_word(tracer, walk->sp);
}

/* If a stub's frame is not yet made or already gone, sets `walk->shape` and returns true. */
TRACER_FUNCTION int java_find_stub_shape(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk || !java_read_code(tracer, walk, walk->pc))
		return false;
	uint32_t next = java_opcode(walk, 0);
	if (java_is_mov_rbp_rsp(next) || next >> 16 == JAVA_POP_RBP)
		walk->shape = java_whole_frame(16);
	else if (next >> 16 == JAVA_PUSH_RBP || next >> 16 == JAVA_RET ||
		 java_is_return_address(tracer, walk, java_leaf_return_address(tracer, walk)))
		walk->shape = JAVA_NO_FRAME;
	else
		return false;
	return true;
}

/*
 * Between two frames, the interpreter has the caller's stack pointer in r13 on the way in and in
 * rbx on the way out. The return address is on the stack, or in rax or r13.
 */
TRACER_FUNCTION int java_step_between_frames(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return false;
	const uint64_t *registers = tracer->registers.values;
	uint64_t r13 = registers[JAVA_BYTECODE_REGISTER], fp = walk->fp;
	bool is_entering = r13 - walk->sp + 4096 < JAVA_LARGEST_FRAME;
	uint64_t sp = is_entering ? r13 : registers[X86_RBX];
	uint64_t pc = java_leaf_return_address(tracer, walk);
	if (sp - walk->sp + 4096 >= JAVA_LARGEST_FRAME || !java_read_code(tracer, walk, walk->pc))
		return false;
	if (java_is_mov_rbp_rsp(java_opcode(walk, 0)))
		pc = tracer_word(tracer, walk->sp + 8);
	else if (!java_is_return_address(tracer, walk, pc))
		pc = is_entering ? registers[X86_RAX] : r13;
	if (!java_is_return_address(tracer, walk, pc))
		return false;
	java_return_to(walk, pc, sp, fp);
	return true;
}

/* An adapter takes the return address into rax, copies rsp to r13, and then moves rsp. */
TRACER_FUNCTION int java_step_adapter(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk || !java_read_code(tracer, walk, walk->pc))
		return JAVA_STEP_FAILED;
	const uint64_t *registers = tracer->registers.values;
	if (!java_is_return_address(tracer, walk, registers[X86_RAX])) {
		walk->shape = JAVA_NO_FRAME;
		return java_step_by_shape(tracer, walk);
	}
	bool has_noted = java_opcode(walk, 0) != 0x4c8bec; /* mov r13, rsp */
	java_return_to(walk, registers[X86_RAX],
		       has_noted ? registers[JAVA_BYTECODE_REGISTER] : walk->sp, walk->fp);
	return JAVA_STEP_TAKEN;
}

/*
 * The caller's stack pointer, which the interpreter keeps in a register until its new frame holds
 * it.
 */
TRACER_INLINE uint64_t java_sender_register(const Tracer *tracer, const JavaWalk *walk)
{
	(void)walk;
	return tracer->registers.values[JAVA_BYTECODE_REGISTER];
}
