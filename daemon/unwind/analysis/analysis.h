/*
 * Rules for machine code that has no CFI, from what its instructions do to the stack. It needs next
 * to no symbols. Code whose frame it cannot establish gets no rule of offsets.
 */
#pragma once

#include "daemon/unwind/analysis/paths.h"

typedef struct {
	/* Gives the addresses [start, end) a rule. A later rule replaces an earlier one. */
	void (*paint)(void *context, uint64_t start, uint64_t end, const Rule *rule);
	/*
	 * Reports an address that the code before it does not run on into. `flag` is
	 * RULE_BEFORE_FUNCTION or RULE_BEFORE_STUB.
	 */
	void (*note_start)(void *context, uint64_t address, uint8_t flag);
	void *context;
} AnalysisOutput;

typedef struct {
	uint16_t machine;
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	uint64_t program_entry; /* the ELF's entry point, even outside these bytes; 0 for none */
	FunctionLookup lookup;
} CodeWithoutCfi;

void analyse_code(const CodeWithoutCfi *code, const AnalysisOutput *output);
