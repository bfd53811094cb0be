/* Finds how far the interpreter has got in a function's bytecode. */
#pragma once

#include "daemon/runtimes/node/walk_positions.h"

enum {
	/* What the handlers of bytecodes keep in registers, unless they need those for a while. */
	V8_BYTECODE_REGISTER = HOST_IS_X86 ? 12 : 20,
	V8_OFFSET_REGISTER = HOST_IS_X86 ? 9 : 19,
	V8_HANDLERS_REGISTER = HOST_IS_X86 ? 15 : 21,
	NODE_HANDLERS_SIZE = 512 << 10, /* of their code, at most */
};

/*
 * Whether `address` follows the interpreter's call through its table of handlers. It goes by the
 * instructions, since V8 may copy that code.
 */
TRACER_INLINE bool node_returns_to_interpreter(Tracer *tracer, uint64_t address)
{
	uint64_t code = tracer_word(tracer, address - 8);
	/* mov (%r15,%r10,8),%rcx; call *%rcx or ldr x2, [x21, xN]; blr x2 */
	return HOST_IS_X86 ? code >> 16 == 0xd1ffd70c8b4b
			   : (code & 0xffffffffffe003ff) == 0xd63f0040f86002a2;
}

/*
 * The interpreter's offset counts from the tagged pointer to the array, not from its first
 * bytecode.
 */
TRACER_INLINE uint64_t node_interpreted_place(const NodeLayout *layout, uint64_t offset)
{
	offset -= layout->bytecode_start - 1;
	return offset >> 32 ? NODE_NO_POSITION : NODE_IN_BYTECODE + offset;
}

/*
 * Whether the leaf is a bytecode's handler. A frame's offset is saved only for a call, so a running
 * handler may be further on.
 */
TRACER_INLINE bool node_is_in_handler(Tracer *tracer)
{
	const Registers *registers = &tracer->registers;
	return registers->pc - tracer_word(tracer, registers->values[V8_HANDLERS_REGISTER]) <
	       NODE_HANDLERS_SIZE;
}

/*
 * The place by the handler's registers, which are trusted only if they lead to the handler that is
 * running.
 */
TRACER_INLINE uint64_t node_handler_place(Tracer *tracer, const NodeLayout *layout,
					  uint64_t bytecode)
{
	const uint64_t *values = tracer->registers.values;
	uint64_t offset = values[V8_OFFSET_REGISTER], handler[2], pc = tracer->registers.pc;
	uint8_t number;
	if (values[V8_BYTECODE_REGISTER] != bytecode ||
	    !tracer_read(tracer, &number, sizeof number, bytecode + offset) ||
	    !tracer_read(tracer, handler, sizeof handler,
			 values[V8_HANDLERS_REGISTER] + 8 * (uint64_t)number) ||
	    pc < handler[0] || pc >= handler[1])
		return NODE_NO_POSITION;
	return node_interpreted_place(layout, offset);
}
