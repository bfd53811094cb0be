/* A stretch of machine code, decoded from its first byte to its last. */
#pragma once

#include "daemon/unwind/analysis/operation.h"

#include <glib.h>

enum {
	NO_LINE = UINT32_MAX
};

typedef struct {
	Operation operation;
	uint32_t position; /* in bytes */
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

/* The entries are the lines that it calls. */
Decoded *decoded_new(uint16_t machine, const uint8_t *code, size_t size, uint64_t address);
void decoded_free(Decoded *decoded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoded, decoded_free)

/* NO_LINE unless one starts just there. */
uint32_t decoded_line_at(const Decoded *decoded, uint64_t address);
/* The first from `line` on that is not padding, or the count. */
uint32_t decoded_skip_padding(const Decoded *decoded, uint32_t line);

static inline uint64_t decoded_address_of(const Decoded *decoded, uint32_t line)
{
	return decoded->address +
	       (line < decoded->count ? decoded->lines[line].position : decoded->size);
}

/* Whether the next instruction is sure to be of the same function. After a call it may not be. */
static inline bool operation_runs_on(const Operation *operation)
{
	return operation->course == GOES_ON || operation->course == GOES_EITHER_WAY ||
	       operation->course == GOES_TO_KERNEL;
}
