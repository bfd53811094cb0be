/*
 * One step from a frame to its caller. The walk in user space and the BPF program both compile
 * this, each with its own Memory and memory_read().
 */
#pragma once

#include "daemon/unwind/registers.h"
#include "daemon/unwind/stretch.h"
#include "libsample/store/reasons.h"

#define STEP_INLINE static inline __attribute__((always_inline))

typedef struct Memory Memory;
static bool memory_read(const Memory *memory, uint64_t address, uint64_t *word);

typedef enum {
	STEP_TAKEN,
	STEP_AT_ENTRY,
	STEP_FAILED, /* the frame pointer and the program counter are as they were */
} Step;

enum {
	FRAME_RECORD_SIZE = 16,
	STACK_ALIGNMENT = 16, /* at a call */
	/* Where a signal frame has its general registers: see the kernel's struct rt_sigframe. */
	X86_SIGNAL_REGISTERS = 40,
	ARM64_SIGNAL_REGISTERS = 312,
	/* A Go frame pointer that is further than this above a leaf is on another stack. */
	GO_LARGEST_FRAME = 64 << 10,
};

STEP_INLINE void register_set(Registers *registers, uint32_t number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= 1U << number;
	registers->in_memory &= ~(1U << number);
}

STEP_INLINE void register_saved_at(Registers *registers, uint32_t number, uint64_t address)
{
	registers->values[number] = address;
	registers->known |= 1U << number;
	registers->in_memory |= 1U << number;
}

STEP_INLINE bool register_get(const Registers *registers, const Memory *memory, uint32_t number,
			      uint64_t *value)
{
	number %= MACHINE_MAX_REGISTERS;
	*value = registers->values[number];
	if (!(registers->known >> number & 1))
		return false;
	return !(registers->in_memory >> number & 1) || memory_read(memory, *value, value);
}

STEP_INLINE Step step_return_to(Registers *registers, uint16_t machine, uint64_t address)
{
	registers->pc = machine_code_address(machine, address);
	registers->is_return = true;
	registers->is_sure = false;
	registers->known &= ~(1U << machine_return_column(machine));
	return STEP_TAKEN;
}

STEP_INLINE Step step_by_frame_record(Registers *registers, uint16_t machine, const Rule *rule,
				      const Memory *memory, uint64_t record)
{
	uint64_t address;
	if (record % 8 || !memory_read(memory, record + 8, &address))
		return STEP_FAILED;
	registers->known = 0;
	register_saved_at(registers, machine_fp(machine), record);
	register_set(registers, machine_sp(machine), record + FRAME_RECORD_SIZE);
	/* On arm64 the record may lie anywhere in its frame, so that sp is only a lower bound. */
	if (machine == MACHINE_ARM64)
		registers->known &= ~(1U << ARM64_SP);
	step_return_to(registers, machine, address);
	registers->is_return = machine == MACHINE_ARM64 || !(rule->flags & RULE_PREEMPTS);
	return STEP_TAKEN;
}

/* Moves to the native caller of a stretch. The stretch must not be cut. */
STEP_INLINE void step_over_stretch(Registers *registers, uint16_t machine, const Stretch *stretch)
{
	registers->known = 0;
	register_set(registers, machine_fp(machine), stretch->caller_fp);
	register_set(registers, machine_sp(machine), stretch->caller_sp);
	step_return_to(registers, machine, stretch->caller_pc);
}

STEP_INLINE bool step_find_cfa(const Registers *registers, uint16_t machine, const Rule *rule,
			       const Memory *memory, uint64_t *cfa)
{
	if (machine == MACHINE_ARM64 && rule->cfa_register == ARM64_SP &&
	    !(registers->known >> ARM64_SP)) {
		/* A function that saves a frame record points the frame pointer at it. */
		int64_t record = rule->saved[SLOT_FRAME_POINTER];
		if (!record || rule->saved[SLOT_RETURN_ADDRESS] != record + 1 ||
		    !register_get(registers, memory, ARM64_FP, cfa))
			return false;
		*cfa -= record * 8;
		return true;
	}
	if (!register_get(registers, memory, rule->cfa_register, cfa))
		return false;
	*cfa += rule->cfa_offset;
	if (rule->flags & RULE_INDIRECT && !memory_read(memory, *cfa, cfa))
		return false;
	*cfa += rule->cfa_addend;
	return true;
}

STEP_INLINE Step step_by_offsets(Registers *registers, uint16_t machine, const Rule *rule,
				 const Memory *memory)
{
	uint64_t cfa, address;
	if (!step_find_cfa(registers, machine, rule, memory, &cfa))
		return STEP_FAILED;
	int64_t return_slot = rule->saved[SLOT_RETURN_ADDRESS];
	if (return_slot
		    ? !memory_read(memory, cfa + return_slot * 8, &address)
		    : !register_get(registers, memory, machine_return_column(machine), &address))
		return STEP_FAILED;

	uint64_t base = cfa;
	if (rule->flags & RULE_REALIGNED) {
		if (!register_get(registers, memory, machine_fp(machine), &base))
			return STEP_FAILED;
		base += FRAME_RECORD_SIZE;
	}
	/*
	 * Saves below the stack pointer are ignored: CFI does not note each pop of an epilogue, and
	 * a stack copy holds nothing below its start.
	 */
	uint64_t sp = registers->values[machine_sp(machine)];
	uint64_t popped_below = rule->flags & RULE_RED_ZONE || sp > base ? 0 : sp;
	if (base > cfa) /* nor does gcc note that a realigned frame has been left */
		popped_below = UINT64_MAX;
#pragma GCC unroll 12
	for (uint32_t slot = SLOT_FRAME_POINTER; slot < machine_slot_count(machine); slot++) {
		uint64_t saved = base + rule->saved[slot] * 8;
		if (rule->saved[slot] && saved >= popped_below)
			register_saved_at(registers, machine_slot_register(machine, slot), saved);
	}
	register_set(registers, machine_sp(machine), cfa);
	step_return_to(registers, machine, address);
	registers->is_sure = cfa % STACK_ALIGNMENT == 0;
	/* Code that sets up a new stack often ends it with a return address of zero. */
	return !registers->pc && registers->is_sure ? STEP_AT_ENTRY : STEP_TAKEN;
}

/* The index of a register in a signal frame, where the program counter comes last. */
STEP_INLINE uint64_t signal_frame_index(uint16_t machine, uint32_t number)
{
	/*
	 * The constant has a hex digit for each DWARF number, from the right. The frame has r8-r15,
	 * di, si, bp, bx, dx, ax, cx, sp.
	 */
	return machine == MACHINE_X86_64 ? 0x76543210fa89becdULL >> number * 4 & 0xf : number;
}

STEP_INLINE Step step_out_of_signal(Registers *registers, uint16_t machine, const Memory *memory)
{
	uint32_t count = machine == MACHINE_ARM64 ? ARM64_SP + 1 : X86_RIP;
	uint64_t saved, pc, sp;
	if (machine == MACHINE_X86_64) {
		saved = registers->values[X86_RSP] + X86_SIGNAL_REGISTERS;
	} else if (register_get(registers, memory, ARM64_SP, &saved)) {
		saved += ARM64_SIGNAL_REGISTERS;
	} else {
		return STEP_FAILED;
	}
	if (!memory_read(memory, saved + count * 8, &pc) ||
	    !memory_read(memory, saved + signal_frame_index(machine, machine_sp(machine)) * 8, &sp))
		return STEP_FAILED;
#pragma GCC unroll 32
	for (uint32_t number = 0; number < count; number++)
		registers->values[number] = saved + signal_frame_index(machine, number) * 8;
	registers->known = registers->in_memory = (1ULL << count) - 1;
	register_set(registers, machine_sp(machine), sp);
	registers->pc = pc;
	registers->is_return = false;
	return STEP_TAKEN;
}

/*
 * Whether this is a leaf that has not set the frame pointer, which then points just above its frame
 * and would skip its caller. Otherwise frame pointers are preferred in Go, whose CFI does not
 * follow it from one stack to another.
 */
STEP_INLINE bool is_leaf_without_record(const Registers *registers, uint16_t machine,
					const Rule *rule, uint64_t fp)
{
	uint64_t cfa = registers->values[machine_sp(machine)] + rule->cfa_offset;
	return !registers->is_return && rule->cfa_register == machine_sp(machine) &&
	       fp - (cfa - 8) < GO_LARGEST_FRAME;
}

/*
 * Whether this step may lose a caller. The offsets of a RULE_FRAME_POINTER are used only for a
 * leaf, so a frameless function further out is left by the frame pointer.
 */
STEP_INLINE bool may_skip_caller(const Registers *registers, const Rule *rule)
{
	return rule->flags & RULE_MAY_SKIP_CALLER ||
	       (rule->kind == RULE_FRAME_POINTER && rule->cfa_register && registers->is_return);
}

/*
 * Leaves a frameless leaf by the link register. What it has pushed is not known, so neither is the
 * caller's stack pointer.
 */
STEP_INLINE Step step_out_of_arm64_leaf(Registers *registers, const Memory *memory)
{
	uint64_t address;
	if (!register_get(registers, memory, ARM64_LR, &address))
		return STEP_FAILED;
	registers->known &= 1U << ARM64_FP;
	return step_return_to(registers, MACHINE_ARM64, address);
}

/*
 * A runtime's stub on x86-64 makes its call with one word pushed. As the leaf it may not have
 * pushed that yet, so there the rule is unknown.
 */
STEP_INLINE Rule runtime_stub_rule(const Registers *registers)
{
	return (Rule){ 16, registers->is_return ? RULE_OFFSETS : RULE_UNKNOWN,
		       .cfa_register = X86_RSP, .saved[SLOT_RETURN_ADDRESS] = -1 };
}

/* Whether the return address follows no call, and so was put there by whoever made the stack. */
STEP_INLINE bool is_planted(const Registers *registers, const Rule *rule)
{
	return rule->flags & (RULE_BEFORE_FUNCTION | RULE_BEFORE_STUB) && registers->is_return;
}

/* Whether the program counter is a frame of the stack, and not only the mark of its end. */
STEP_INLINE bool is_frame(const Registers *registers, const Rule *rule)
{
	return !is_planted(registers, rule) ||
	       (rule->flags & RULE_BEFORE_STUB && registers->is_sure);
}

/* No call comes before the address that a signal handler or a fiber returns to. */
STEP_INLINE bool follows_call(const Registers *registers, const Rule *rule)
{
	return registers->is_return && rule->kind != RULE_SIGNAL && !is_planted(registers, rule);
}

/* What it means when a step by `rule` fails on a readable stack, or leads to no code. */
STEP_INLINE CutReason misstep_reason(const Rule *rule)
{
	return rule->kind == RULE_FRAME_POINTER || rule->kind == RULE_NONE ? CUT_NO_RULES
									   : CUT_BAD_RULE;
}

/* Moves `registers` to the caller. The rule must not be RULE_GENERAL, nor the address planted. */
STEP_INLINE Step step(Registers *registers, uint16_t machine, const Rule *rule,
		      const Memory *memory)
{
	if (rule->kind == RULE_END)
		return STEP_AT_ENTRY;
	if (rule->kind == RULE_SIGNAL)
		return step_out_of_signal(registers, machine, memory);
	if (rule->kind == RULE_FRAME_POINTER || rule->kind == RULE_GO) {
		uint64_t fp;
		if (!register_get(registers, memory, machine_fp(machine), &fp))
			return STEP_FAILED;
		if (rule->kind == RULE_FRAME_POINTER && fp < registers->values[machine_sp(machine)])
			return STEP_FAILED;
		if (!fp)
			return STEP_AT_ENTRY;
		if (!is_leaf_without_record(registers, machine, rule, fp))
			return step_by_frame_record(registers, machine, rule, memory, fp);
		if (machine == MACHINE_ARM64 && rule->kind == RULE_FRAME_POINTER)
			return step_out_of_arm64_leaf(registers, memory);
	} else if (rule->kind != RULE_OFFSETS) {
		return STEP_FAILED;
	}
	return step_by_offsets(registers, machine, rule, memory);
}
