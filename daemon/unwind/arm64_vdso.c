#include "daemon/unwind/arm64_vdso.h"

#include "daemon/unwind/machine.h"

#include <string.h>

enum {
	INSTRUCTION_SIZE = 4,
	NOP = 0xd503201f,
};

typedef struct {
	const uint8_t *code;
	size_t count;
	Rule *rules;	 /* for each instruction; RULE_UNKNOWN until it is reached */
	GArray *pending; /* of size_t: reached, and not yet followed */
} Flow;

static uint32_t instruction_at(const Flow *flow, size_t index)
{
	uint32_t instruction;
	memcpy(&instruction, flow->code + index * INSTRUCTION_SIZE, sizeof instruction);
	return instruction;
}

static int32_t signed_field(uint32_t instruction, int lowest, int bits)
{
	return (int32_t)(instruction << (32 - lowest - bits)) >> (32 - bits);
}

static void transfer(Rule *rule, uint32_t number, int32_t from_sp, bool is_load)
{
	int16_t place = (int16_t)((from_sp - rule->cfa_offset) / 8);
	for (uint32_t slot = 0; slot < RULE_MAX_SLOTS; slot++) {
		if (machine_slot_register(MACHINE_ARM64, slot) != number)
			continue;
		if (rule->saved[slot] == (is_load ? place : 0))
			rule->saved[slot] = is_load ? 0 : place;
	}
}

/* A load or a store of one or two registers, based on the stack pointer. */
static void access_stack(Rule *rule, uint32_t instruction)
{
	enum {
		POST_INDEX = 1,
		OFFSET,
		PRE_INDEX
	};
	bool is_pair = (instruction & 0xfe000000) == 0xa8000000, is_load = instruction >> 22 & 1;
	int mode = OFFSET;
	int32_t offset = (int32_t)(instruction >> 10 & 0xfff) * 8;
	if (is_pair) {
		mode = instruction >> 23 & 3;
		offset = signed_field(instruction, 15, 7) * 8;
	} else if ((instruction & 0xffa00400) == 0xf8000400) {
		mode = instruction >> 10 & 3;
		offset = signed_field(instruction, 12, 9);
	} else if ((instruction & 0xff800000) != 0xf9000000) {
		return;
	}
	int32_t from_sp = mode == POST_INDEX ? 0 : offset;
	transfer(rule, instruction & 31, from_sp, is_load);
	if (is_pair)
		transfer(rule, instruction >> 10 & 31, from_sp + 8, is_load);
	if (mode == POST_INDEX || mode == PRE_INDEX)
		rule->cfa_offset -= offset;
}

/* False when the stack pointer is set from another register. */
static bool apply(Rule *rule, uint32_t instruction)
{
	bool reads_sp = (instruction >> 5 & 31) == ARM64_SP;
	bool adds_immediate = (instruction & 0xbf800000) == 0x91000000;
	bool adds_register = (instruction & 0xbfe00000) == 0x8b200000;
	if ((adds_immediate || adds_register) && (instruction & 31) == ARM64_SP) {
		int32_t amount = (int32_t)(instruction >> 10 & 0xfff)
				 << (instruction >> 22 & 1) * 12;
		rule->cfa_offset += instruction >> 30 & 1 ? amount : -amount;
		return adds_immediate && reads_sp && rule->cfa_offset >= 0 &&
		       rule->cfa_offset <= INT16_MAX;
	}
	if (reads_sp)
		access_stack(rule, instruction);
	return true;
}

static void reach(Flow *flow, size_t index, const Rule *rule)
{
	if (index < flow->count && flow->rules[index].kind == RULE_UNKNOWN) {
		flow->rules[index] = *rule;
		g_array_append_val(flow->pending, index);
	}
}

/* False at a jump whose target is not known. */
static bool follow(Flow *flow, size_t index)
{
	uint32_t instruction = instruction_at(flow, index);
	Rule rule = flow->rules[index];
	if ((instruction & 0xfc000000) == 0x14000000) { /* b */
		reach(flow, index + signed_field(instruction, 0, 26), &rule);
		return true;
	}
	if ((instruction & 0xffbf0000) == 0xd61f0000) /* br, and with one more bit ret */
		return instruction >> 22 & 1;
	if ((instruction & 0xff000000) == 0x54000000 || (instruction & 0x7e000000) == 0x34000000)
		reach(flow, index + signed_field(instruction, 5, 19), &rule); /* b.cond, cbz */
	else if ((instruction & 0x7e000000) == 0x36000000)
		reach(flow, index + signed_field(instruction, 5, 14), &rule); /* tbz */
	else if (!apply(&rule, instruction))
		return false;
	reach(flow, index + 1, &rule);
	return true;
}

/* What no function before it leads to starts another. */
static bool follow_all(Flow *flow)
{
	for (size_t start = 0; start < flow->count; start++) {
		if (instruction_at(flow, start) != NOP)
			reach(flow, start,
			      &(Rule){ .kind = RULE_OFFSETS, .cfa_register = ARM64_SP });
		while (flow->pending->len) {
			size_t index = g_array_index(flow->pending, size_t, flow->pending->len - 1);
			g_array_set_size(flow->pending, flow->pending->len - 1);
			if (!follow(flow, index))
				return false;
		}
	}
	return true;
}

void arm64_vdso_visit(const uint8_t *code, size_t size, uint64_t address, StubVisitor *visit,
		      void *context)
{
	size_t count = size / INSTRUCTION_SIZE;
	g_autofree Rule *rules = g_new0(Rule, count);
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(size_t));
	if (follow_all(&(Flow){ code, count, rules, pending }))
		for (size_t i = 0; i < count; i++)
			visit(context, address + i * INSTRUCTION_SIZE,
			      address + (i + 1) * INSTRUCTION_SIZE, &rules[i]);

	/* mov x8, __NR_rt_sigreturn; svc 0. A nop comes first, for those who look before it. */
	static const uint8_t signal_return[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };
	const uint8_t *found = memmem(code, size, signal_return, sizeof signal_return);
	if (found)
		visit(context, address + (found - code) - INSTRUCTION_SIZE,
		      address + (found - code) + sizeof signal_return + INSTRUCTION_SIZE,
		      &(Rule){ .kind = RULE_SIGNAL });
}
