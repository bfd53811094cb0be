/*
 * Decodes arm64 by the encoding tables of the Arm Architecture Reference Manual. Classes of
 * instruction that cannot move the stack pointer, and that no prologue or epilogue uses, count as
 * doing nothing.
 */
#include "daemon/unwind/analysis/operation.h"

enum {
	SIZE = 4,
	ZERO_REGISTER = 31, /* in most fields; in the others, that number is the stack pointer */
	NOP = 0xd503201f,
};

typedef enum {
	POST_INDEX = 1,
	PRE_INDEX = 3
} Indexing;

static uint32_t field(uint32_t instruction, int lowest, int bits)
{
	return instruction >> lowest & ((1U << bits) - 1);
}

static int32_t signed_field(uint32_t instruction, int lowest, int bits)
{
	return (int32_t)(instruction << (32 - lowest - bits)) >> (32 - bits);
}

static void write_unless_zero(Operation *operation, uint32_t number)
{
	if (number != ZERO_REGISTER)
		operation->writes |= 1U << number;
}

static void go(Operation *operation, ControlFlow flow, int32_t instructions)
{
	operation->flow = flow;
	operation->target = instructions * SIZE;
}

static void decode_branch_to_register(Operation *operation, uint32_t instruction)
{
	static const ControlFlow flows[8] = { GOES_TO_TARGET, GOES_TO_CALLEE, GOES_TO_CALLER,
					      GOES_NOWHERE,   GOES_NOWHERE,   GOES_NOWHERE,
					      GOES_NOWHERE,   GOES_NOWHERE };
	operation->flow = flows[field(instruction, 21, 3)];
	operation->is_indirect = true;
	if (operation->flow == GOES_TO_CALLER && field(instruction, 5, 5) < ARM64_LR)
		operation->flow = GOES_TO_TARGET;
}

static void decode_control(Operation *operation, uint32_t instruction)
{
	if ((instruction & 0x7c000000) == 0x14000000) /* b, bl */
		go(operation, instruction >> 31 ? GOES_TO_CALLEE : GOES_TO_TARGET,
		   signed_field(instruction, 0, 26));
	else if ((instruction & 0xff000000) == 0x54000000 ||
		 (instruction & 0x7e000000) == 0x34000000) /* b.cond, cbz */
		go(operation, GOES_EITHER_WAY, signed_field(instruction, 5, 19));
	else if ((instruction & 0x7e000000) == 0x36000000) /* tbz */
		go(operation, GOES_EITHER_WAY, signed_field(instruction, 5, 14));
	else if ((instruction & 0xfe000000) == 0xd6000000)
		decode_branch_to_register(operation, instruction);
	else if ((instruction & 0xff000000) == 0xd4000000) /* svc, or a trap */
		operation->flow =
			(instruction & 0xffe0001f) == 0xd4000001 ? GOES_TO_KERNEL : GOES_NOWHERE;
}

static void decode_arithmetic(Operation *operation, uint32_t instruction)
{
	uint32_t destination = field(instruction, 0, 5), source = field(instruction, 5, 5);
	int32_t sign = field(instruction, 30, 1) ? -1 : 1;
	bool may_write_sp = (instruction & 0x3f000000) == 0x11000000 || /* add, sub */
			    (instruction & 0x3fe00000) == 0x0b200000 || /* with a register */
			    ((instruction & 0x1f800000) == 0x12000000 &&
			     field(instruction, 29, 2) != 3); /* and, orr, eor */
	if ((instruction & 0xbf800000) == 0x91000000) {
		uint32_t amount = field(instruction, 10, 12) << 12 * field(instruction, 22, 1);
		operation_assign(operation, ASSIGNS_SUM, destination, source,
				 sign * (int32_t)amount);
	} else if ((instruction & 0xbfe0fc00) == 0x8b206000 && destination == source) {
		operation_assign(operation, ASSIGNS_MULTIPLE, destination,
				 field(instruction, 16, 5), sign);
	} else if ((instruction & 0x7fe00000) == 0x52800000 && destination != ZERO_REGISTER) {
		operation_assign(operation, ASSIGNS_CONSTANT, destination, 0,
				 (int32_t)field(instruction, 5, 16)); /* movz */
	} else if (may_write_sp) {
		operation->writes |= 1U << destination;
	} else if ((instruction & 0x1fe00000) != 0x1a400000) { /* not ccmp */
		write_unless_zero(operation, destination);
	}
}

static void decode_access(Operation *operation, uint32_t instruction)
{
	bool is_pair = (instruction & 0x3a000000) == 0x28000000;
	bool is_vector = field(instruction, 26, 1);
	uint32_t width = instruction >> 30, indexing = 0;
	bool has_offset = true, loads = field(instruction, 22, is_pair ? 1 : 2);
	int32_t offset = 0;
	operation->base = field(instruction, 5, 5);
	if (is_pair) {
		int32_t scale = is_vector ? 4 << width : width == 2 ? 8 : width && !loads ? 16 : 4;
		indexing = field(instruction, 23, 2);
		offset = signed_field(instruction, 15, 7) * scale;
	} else if ((instruction & 0x3b000000) == 0x39000000) {
		offset = (int32_t)field(instruction, 10, 12) << width;
	} else if ((instruction & 0x3b200000) == 0x38000000) {
		indexing = field(instruction, 10, 2);
		offset = signed_field(instruction, 12, 9);
	} else if ((instruction & 0x3b200c00) == 0x38200800) {
		has_offset = false;
	} else {
		/* Vectors and memory tags can step their base too. */
		if ((instruction & 0xbe800000) == 0x0c800000 ||
		    (instruction & 0xff200400) == 0xd9200400)
			operation->writes |= 1U << operation->base;
		return;
	}
	if (indexing == POST_INDEX || indexing == PRE_INDEX)
		operation_assign(operation, ASSIGNS_SUM, operation->base, operation->base, offset);
	bool is_prefetch = !is_pair && width == 3 && field(instruction, 23, 1);
	if (is_vector || is_prefetch)
		return;
	operation->loads = loads;
	operation->offset = indexing == POST_INDEX ? 0 : offset;
	for (int i = 0; i <= is_pair; i++) {
		uint32_t number = field(instruction, 10 * i, 5);
		if (loads)
			write_unless_zero(operation, number);
		if (has_offset && width == (is_pair ? 2 : 3))
			operation->moved[operation->moved_count++] =
				number == ZERO_REGISTER ? NO_REGISTER : number;
	}
}

Operation operation_decode_arm64(uint32_t instruction)
{
	Operation operation = { .size = SIZE, .is_padding = instruction == NOP || !instruction };
	uint32_t group = field(instruction, 25, 4);
	if (group == 0)
		operation.flow = GOES_NOWHERE;
	else if ((group & 0xe) == 0xa)
		decode_control(&operation, instruction);
	else if ((group & 0xe) == 0x8 || (group & 0x7) == 0x5)
		decode_arithmetic(&operation, instruction);
	else if ((group & 0x5) == 0x4)
		decode_access(&operation, instruction);
	else if ((instruction & 0xffa0f000) == 0x04205000) /* addvl and its kind */
		operation.writes = 1U << field(instruction, 0, 5);
	return operation;
}
