#include "daemon/unwind/analysis/operation.h"

#include <endian.h>
#include <string.h>

enum {
	ARM64_SIZE = 4,
	X86_DIRECT_CALL_SIZE = 5,
	X86_LONGEST_CALL = 7, /* without its prefixes */
};

bool operation_can_decode(uint16_t machine)
{
#ifdef HAVE_DISASSEMBLY
	if (machine == MACHINE_X86_64)
		return true;
#endif
	return machine == MACHINE_ARM64;
}

Operation operation_decode(uint16_t machine, const uint8_t *bytes, size_t size)
{
#ifdef HAVE_DISASSEMBLY
	if (machine == MACHINE_X86_64)
		return operation_decode_x86(bytes, size);
#endif
	uint32_t instruction;
	if (machine != MACHINE_ARM64 || size < sizeof instruction)
		return (Operation){ .size = 1, .flow = GOES_NOWHERE };
	memcpy(&instruction, bytes, sizeof instruction);
	return operation_decode_arm64(le32toh(instruction));
}

/*
 * Whether these bytes are exactly one indirect call: the opcode 0xff, with 2 in the middle of its
 * ModRM byte, and as long as that byte says.
 */
static bool is_x86_indirect_call(const uint8_t *bytes, size_t size)
{
	if (bytes[0] != 0xff || (bytes[1] >> 3 & 7) != 2)
		return false;
	unsigned mode = bytes[1] >> 6, base = bytes[1] & 7;
	size_t length = 2;
	if (mode != 3 && base == 4 && length++ < size)
		base = bytes[2] & 7;
	if (mode == 1)
		length += 1;
	else if (mode == 2 || (mode == 0 && base == 5))
		length += 4;
	return length == size;
}

bool operation_may_end_in_call(uint16_t machine, const uint8_t *bytes, size_t size)
{
	const uint8_t *end = bytes + size;
	if (size < X86_LONGEST_CALL)
		return true;
	if (machine == MACHINE_ARM64)
		return operation_decode(machine, end - ARM64_SIZE, ARM64_SIZE).flow ==
		       GOES_TO_CALLEE;
	for (size_t length = 2; length <= X86_LONGEST_CALL; length++)
		if (is_x86_indirect_call(end - length, length))
			return true;
	return end[-X86_DIRECT_CALL_SIZE] == 0xe8;
}
