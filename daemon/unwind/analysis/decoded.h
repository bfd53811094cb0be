/*
 * A range of machine code, decoded from its first byte to its last. As in a disassembly, a "line"
 * is one instruction. It is known by its index in `lines`.
 */
#pragma once

#include "daemon/unwind/analysis/operation.h"

#include <glib.h>

enum {
	NO_LINE = UINT32_MAX
};

typedef struct {
	Operation operation;
	uint32_t position; /* in bytes from the start of the code */
	uint32_t target;   /* the line that it jumps to or calls */
	uint32_t jumper;   /* a line that jumps here; the first, if there are several */
	bool is_entry;	   /* a function starts here */
} DecodedLine;

typedef struct {
	uint16_t machine;
	uint64_t address;
	size_t size;
	uint32_t count;
	DecodedLine *lines;
} Decoded;

/* Sets `is_entry` on each line that the code calls directly. */
Decoded *decoded_new(uint16_t machine, const uint8_t *code, size_t size, uint64_t address);
void decoded_free(Decoded *decoded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoded, decoded_free)

/* The line that starts exactly at `address`, or NO_LINE. */
uint32_t decoded_line_at(const Decoded *decoded, uint64_t address);
/* The first line from `line` on that is not padding, or `decoded->count` if there is none. */
uint32_t decoded_skip_padding(const Decoded *decoded, uint32_t line);

static inline uint64_t decoded_address_of(const Decoded *decoded, uint32_t line)
{
	return decoded->address +
	       (line < decoded->count ? decoded->lines[line].position : decoded->size);
}

/* Whether the next instruction is sure to be of the same function. After a call it may not be. */
static inline bool operation_runs_on(const Operation *operation)
{
	return operation->flow == GOES_ON || operation->flow == GOES_EITHER_WAY ||
	       operation->flow == GOES_TO_KERNEL;
}
