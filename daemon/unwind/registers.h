/* What a walk knows of one frame's registers, and the address that it records for the frame. */
#pragma once

#include "daemon/unwind/machine.h"

enum {
	WALK_MAX_FRAMES = 1536,
	STACK_CHUNK = 4096, /* no page is smaller, so a chunk can be read whole or not at all */
};

typedef struct {
	uint64_t address : 63;
	uint64_t is_return : 1;
	/*
	 * The stack pointer as the frame ran or made its call. It is only a lower bound after an
	 * arm64 frame record, and 0 for a frame from the kernel's callchain.
	 */
	uint64_t stack_pointer : 63;
	uint64_t starts_stretch : 1; /* it stands for all the frames of a Stretch */
} UserFrame;

/*
 * Few saved registers are ever needed, and a read costs much in the kernel, so a step only notes
 * where each one lies.
 */
typedef struct {
	uint64_t pc;
	uint32_t known;	    /* a bit for each of `values` */
	uint32_t in_memory; /* a bit for each value that is the address of the saved register */
	uint32_t is_return; /* `pc` follows a call */
	uint32_t is_sure;   /* `pc` came by a rule, from a frame that is aligned as the ABI says */
	uint64_t values[MACHINE_MAX_REGISTERS];
} Registers;

/* The address whose rule and name hold for the frame. */
static inline uint64_t registers_code_address(const Registers *registers)
{
	return registers->pc - registers->is_return;
}
