/* The registers of x86-64 and arm64, by their DWARF numbers. */
#pragma once

#include "daemon/unwind/rule.h"

/* As EM_X86_64 and EM_AARCH64, whose header a BPF program cannot include. */
enum {
	MACHINE_NONE = 0,
	MACHINE_X86_64 = 62,
	MACHINE_ARM64 = 183,
};

#if defined(__x86_64__) || defined(TARGET_x86)
#define HOST_IS_X86 1
#else
#define HOST_IS_X86 0
#endif
#define HOST_MACHINE (HOST_IS_X86 ? MACHINE_X86_64 : MACHINE_ARM64)

enum {
	X86_RAX,
	X86_RDX,
	X86_RCX,
	X86_RBX,
	X86_RSI,
	X86_RDI,
	X86_RBP,
	X86_RSP,
	X86_R8,
	X86_R10 = 10,
	X86_R12 = 12,
	X86_RIP = 16,
	ARM64_X19 = 19,
	ARM64_FP = 29,
	ARM64_LR,
	ARM64_SP,
	MACHINE_MAX_REGISTERS,
};

static inline uint32_t machine_register_count(uint16_t machine)
{
	return machine == MACHINE_X86_64 ? X86_RIP + 1 : ARM64_SP + 1;
}

static inline uint32_t machine_sp(uint16_t machine)
{
	return machine == MACHINE_X86_64 ? X86_RSP : ARM64_SP;
}

static inline uint32_t machine_fp(uint16_t machine)
{
	return machine == MACHINE_X86_64 ? X86_RBP : ARM64_FP;
}

static inline uint32_t machine_return_column(uint16_t machine)
{
	return machine == MACHINE_X86_64 ? X86_RIP : ARM64_LR;
}

static inline uint32_t machine_slot_count(uint16_t machine)
{
	return machine == MACHINE_X86_64 ? 7 : RULE_MAX_SLOTS;
}

/* The register that a slot of Rule.saved is for. */
static inline uint32_t machine_slot_register(uint16_t machine, uint32_t slot)
{
	if (slot == SLOT_RETURN_ADDRESS)
		return machine_return_column(machine);
	if (slot == SLOT_FRAME_POINTER)
		return machine_fp(machine);
	if (machine == MACHINE_ARM64)
		return ARM64_X19 + slot - 2;
	return slot == 2 ? X86_RBX : X86_R12 + slot - 3;
}

/* The inverse of machine_slot_register(); -1 for a register without a slot. */
static inline int machine_register_slot(uint16_t machine, uint32_t number)
{
	if (number == machine_return_column(machine))
		return SLOT_RETURN_ADDRESS;
	if (number == machine_fp(machine))
		return SLOT_FRAME_POINTER;
	if (machine == MACHINE_ARM64)
		return number >= ARM64_X19 && number < ARM64_FP ? (int)number - ARM64_X19 + 2 : -1;
	if (number == X86_RBX)
		return 2;
	return number >= X86_R12 && number < X86_RIP ? (int)number - X86_R12 + 3 : -1;
}

/*
 * The rule for a leaf that has pushed `pushed` bytes and made no frame, among code that keeps frame
 * pointers.
 */
static inline Rule frameless_leaf_rule(uint16_t machine, int32_t pushed)
{
	bool is_x86 = machine == MACHINE_X86_64;
	return (Rule){ pushed + (is_x86 ? 8 : 0), RULE_FRAME_POINTER,
		       .cfa_register = machine_sp(machine),
		       .saved[SLOT_RETURN_ADDRESS] = is_x86 ? -1 : 0 };
}

/* arm64 signs return addresses in their top bits. Code lies below 2^48 unless it asks not to. */
static inline uint64_t machine_code_address(uint16_t machine, uint64_t word)
{
	return machine == MACHINE_ARM64 ? word & (((uint64_t)1 << 48) - 1) : word;
}
