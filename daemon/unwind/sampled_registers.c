/* The registers as perf samples them, which is by the numbers of the kernel's <asm/perf_regs.h>. */
#include "daemon/unwind/walk.h"

#include <linux/perf_event.h>

enum {
	PROGRAM_COUNTER = MACHINE_MAX_REGISTERS,
	UNUSED,
	X86_PERF_IP = 8,
	X86_PERF_R8 = 16,
	X86_PERF_COUNT = 24,
	ARM64_PERF_COUNT = 33,
};

static uint32_t dwarf_number(uint16_t machine, uint32_t bit)
{
	static const uint8_t x86[] = { X86_RAX, X86_RBX, X86_RCX, X86_RDX,	  X86_RSI,
				       X86_RDI, X86_RBP, X86_RSP, PROGRAM_COUNTER };
	if (machine == MACHINE_ARM64)
		return bit < ARM64_PERF_COUNT ? bit : UNUSED;
	if (machine != MACHINE_X86_64 || bit >= X86_PERF_COUNT)
		return UNUSED;
	if (bit >= X86_PERF_R8)
		return X86_R8 + bit - X86_PERF_R8;
	return bit <= X86_PERF_IP ? x86[bit] : UNUSED;
}

uint64_t walk_register_mask(uint16_t machine)
{
	uint64_t mask = 0;
	for (uint32_t bit = 0; bit < 64; bit++)
		if (dwarf_number(machine, bit) != UNUSED)
			mask |= (uint64_t)1 << bit;
	return mask;
}

bool walk_start(Walk *walk, UserStack *stack, uint16_t machine, uint64_t abi, uint64_t mask,
		const uint64_t *values)
{
	*walk = (Walk){ .machine = abi == PERF_SAMPLE_REGS_ABI_64 ? machine : MACHINE_NONE,
			.cut = CUT_NOT_MAPPED };
	stack->depth = 0;
	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return false;
	Registers *registers = &walk->registers;
	for (; mask; mask &= mask - 1, values++) {
		uint32_t number = dwarf_number(machine, __builtin_ctzll(mask));
		if (number == PROGRAM_COUNTER) {
			registers->pc = *values;
		} else if (number != UNUSED) {
			registers->values[number] = *values;
			registers->known |= 1U << number;
		}
	}
	walk->stack_start = registers->values[machine_sp(machine)];
	walk->first_fp = registers->values[machine_fp(machine)];
	return registers->pc != 0;
}
