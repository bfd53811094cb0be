/* Machine code as text: x86 through Zydis, and arm64 through Capstone, on any host. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* How x86 code is written. Other code ignores it. */
typedef enum {
	SYNTAX_ATT,
	SYNTAX_INTEL
} Syntax;

typedef enum {
	FLOW_NEXT,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN
} Flow;

typedef struct {
	uint64_t address;
	uint32_t size;
	Flow flow;
	uint64_t target; /* of a direct jump or call, else 0 */
	uint64_t slot;	 /* the fixed address that an indirect jump or call reads, else 0 */
	char text[128];
} Instruction;

/*
 * An array of Instruction that covers all of `code`, whose first byte is at `address`. Bytes that
 * are no instruction read "(bad)". `machine` is an EM_* value.
 */
GArray *disassemble(uint16_t machine, Syntax syntax, GBytes *code, uint64_t address,
		    GError **error);
