#include "daemon/unwind/analysis/decoded.h"

#include <stdlib.h>

static void decode_all(Decoded *decoded, const uint8_t *code)
{
	GArray *lines = g_array_sized_new(false, false, sizeof(DecodedLine), decoded->size / 4 + 1);
	bool is_between_functions = true;
	for (size_t at = 0; at < decoded->size;) {
		DecodedLine line = { .position = at, .target = NO_LINE, .jumper = NO_LINE };
		/*
		 * Zeroes fill the room between sections. They are taken one at a time, since the
		 * last of an odd number would decode together with the code after it.
		 */
		if (decoded->machine == MACHINE_X86_64 && is_between_functions && !code[at])
			line.operation = (Operation){ 1, GOES_NOWHERE, .is_padding = true };
		else
			line.operation =
				operation_decode(decoded->machine, code + at, decoded->size - at);
		if (!line.operation.is_padding)
			is_between_functions = !operation_runs_on(&line.operation) &&
					       line.operation.flow != GOES_TO_CALLEE;
		at += line.operation.size;
		g_array_append_val(lines, line);
	}
	decoded->count = lines->len;
	decoded->lines = (DecodedLine *)g_array_free(lines, false);
}

static void find_targets(Decoded *decoded)
{
	for (uint32_t i = 0; i < decoded->count; i++) {
		DecodedLine *line = &decoded->lines[i];
		ControlFlow flow = line->operation.flow;
		if (line->operation.is_indirect ||
		    (flow != GOES_EITHER_WAY && flow != GOES_TO_TARGET && flow != GOES_TO_CALLEE))
			continue;
		line->target = decoded_line_at(decoded, decoded_address_of(decoded, i) +
								line->operation.target);
		if (line->target == NO_LINE)
			continue;
		DecodedLine *target = &decoded->lines[line->target];
		if (flow == GOES_TO_CALLEE)
			target->is_entry = true;
		else
			target->jumper = MIN(target->jumper, i);
	}
}

Decoded *decoded_new(uint16_t machine, const uint8_t *code, size_t size, uint64_t address)
{
	Decoded *decoded = g_new(Decoded, 1);
	*decoded = (Decoded){ .machine = machine, .address = address, .size = size };
	decode_all(decoded, code);
	find_targets(decoded);
	return decoded;
}

void decoded_free(Decoded *decoded)
{
	g_free(decoded->lines);
	g_free(decoded);
}

static int compare_with_line(const void *key, const void *element)
{
	uint64_t wanted = *(const uint64_t *)key, here = ((const DecodedLine *)element)->position;
	return (wanted > here) - (wanted < here);
}

uint32_t decoded_line_at(const Decoded *decoded, uint64_t address)
{
	uint64_t position = address - decoded->address;
	if (position >= decoded->size)
		return NO_LINE;
	const DecodedLine *found = bsearch(&position, decoded->lines, decoded->count, sizeof *found,
					   compare_with_line);
	return found ? (uint32_t)(found - decoded->lines) : NO_LINE;
}

uint32_t decoded_skip_padding(const Decoded *decoded, uint32_t line)
{
	while (line < decoded->count && decoded->lines[line].operation.is_padding &&
	       !decoded->lines[line].is_entry)
		line++;
	return line;
}
