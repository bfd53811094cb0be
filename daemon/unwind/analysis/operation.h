/* What one machine instruction does to the flow of control, the registers and the stack. */
#pragma once

#include "daemon/unwind/machine.h"

#include <stddef.h>

typedef enum {
	GOES_ON,
	GOES_EITHER_WAY, /* on, or to the target */
	GOES_TO_TARGET,
	GOES_TO_CALLEE,
	GOES_TO_KERNEL, /* and then on */
	GOES_TO_CALLER,
	GOES_NOWHERE, /* a trap, or no instruction */
} ControlFlow;

typedef enum {
	ASSIGNS_NOTHING,
	ASSIGNS_CONSTANT, /* destination = amount */
	ASSIGNS_SUM,	  /* destination = source + amount */
	ASSIGNS_MULTIPLE, /* destination += source * amount */
} Assignment;

enum {
	NO_REGISTER = MACHINE_MAX_REGISTERS,
};

/* Registers have their DWARF numbers. */
typedef struct {
	uint8_t size;
	uint8_t flow;
	bool is_indirect;   /* it goes through a register or memory, so `target` is not set */
	bool is_padding;    /* of a kind that fills the room between functions */
	bool takes_address; /* it computes the address of `target`, as lea does */
	int32_t target;	    /* in bytes from the instruction's own address */
	/* A bit for each register that it changes, at least of those that a frame depends on. */
	uint32_t writes;

	uint8_t assignment, destination, source;
	int32_t amount;

	/* It stores or loads these whole registers at base + offset, before it assigns. */
	uint8_t moved_count, moved[2], base;
	bool loads;
	int32_t offset;
} Operation;

/* False for x86-64 in a build without Zydis. */
bool operation_can_decode(uint16_t machine);
/* `size` is at least 1. */
Operation operation_decode(uint16_t machine, const uint8_t *bytes, size_t size);

/* Whether these bytes end in something that could be a call. It needs no decoder. */
bool operation_may_end_in_call(uint16_t machine, const uint8_t *bytes, size_t size);

Operation operation_decode_x86(const uint8_t *bytes, size_t size);
Operation operation_decode_arm64(uint32_t instruction);

static inline void operation_assign(Operation *operation, Assignment assignment,
				    uint32_t destination, uint32_t source, int32_t amount)
{
	operation->assignment = assignment;
	operation->destination = destination;
	operation->source = source;
	operation->amount = amount;
	operation->writes |= 1U << destination;
}

static inline bool operation_sets_frame_pointer(const Operation *operation, uint16_t machine)
{
	return operation->assignment == ASSIGNS_SUM &&
	       operation->destination == machine_fp(machine) &&
	       operation->source == machine_sp(machine);
}
