#include "daemon/unwind/plt_rules.h"

#include "daemon/unwind/machine.h"

#include <string.h>

enum {
	PLT_ENTRY_SIZE = 16,
	ARM64_INSTRUCTION_SIZE = 4,
};

static const char *const plt_names[] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };

typedef struct {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	RuleVisitor *visit;
	void *context;
} Stubs;

typedef enum {
	KEEPS_STACK,
	PUSHES,
	PUSHES_FOR_RESOLVER, /* a stub that jumps here has pushed its index */
	JUMPS,
} Effect;

typedef struct {
	const char *opcode;
	size_t size;
	Effect effect;
} Instruction;

/* All that bfd, gold, lld and mold put in a PLT, but padding. */
static const Instruction x86_instructions[] = {
	{ "\xff\x25", 6, JUMPS },		/* jmp *slot(%rip) */
	{ "\x68", 5, PUSHES },			/* push $index */
	{ "\xe9", 5, JUMPS },			/* jmp header */
	{ "\xff\x35", 6, PUSHES_FOR_RESOLVER }, /* push slot(%rip) */
	{ "\xf3\x0f\x1e\xfa", 4, KEEPS_STACK }, /* endbr64 */
	{ "\xf2", 1, KEEPS_STACK },		/* the bnd prefix */
	{ "\x41\xbb", 6, KEEPS_STACK },		/* mov $index, %r11d */
	{ "\x41\x53", 2, PUSHES },		/* push %r11 */
	{ "\x66\x90", 2, KEEPS_STACK },		/* nop, between two short stubs */
};

static const Instruction *x86_decode(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < G_N_ELEMENTS(x86_instructions); i++) {
		const Instruction *known = &x86_instructions[i];
		if (known->size <= size && memcmp(bytes, known->opcode, strlen(known->opcode)) == 0)
			return known;
	}
	return NULL;
}

static void visit_x86_plt(const Stubs *stubs)
{
	Rule rule = { 8, RULE_OFFSETS, .cfa_register = X86_RSP, .saved[SLOT_RETURN_ADDRESS] = -1 };
	for (size_t at = 0; at < stubs->size;) {
		const Instruction *instruction = x86_decode(stubs->bytes + at, stubs->size - at);
		if (!instruction) {
			at += PLT_ENTRY_SIZE - at % PLT_ENTRY_SIZE;
			rule.cfa_offset = 8;
			continue;
		}
		if (instruction->effect == PUSHES_FOR_RESOLVER)
			rule.cfa_offset = 16;
		uint64_t address = stubs->address + at;
		stubs->visit(stubs->context, address, address + instruction->size, &rule);
		at += instruction->size;
		if (instruction->effect == JUMPS)
			rule.cfa_offset = 8;
		else if (instruction->effect != KEEPS_STACK)
			rule.cfa_offset += 8;
	}
}

/* Only the header touches the stack, and it leaves the return address in its register too. */
static void visit_arm64_plt(const Stubs *stubs)
{
	Rule rule = { .kind = RULE_OFFSETS, .cfa_register = ARM64_SP };
	for (size_t at = 0; at + ARM64_INSTRUCTION_SIZE <= stubs->size;) {
		const uint8_t *instruction = stubs->bytes + at;
		uint64_t address = stubs->address + at;
		at += ARM64_INSTRUCTION_SIZE;
		stubs->visit(stubs->context, address, address + ARM64_INSTRUCTION_SIZE, &rule);
		if (memcmp(instruction, "\xf0\x7b\xbf\xa9", 4) == 0) /* stp x16, x30, [sp, -16]! */
			rule.cfa_offset = 16;
		else if (memcmp(instruction, "\x20\x02\x1f\xd6", 4) == 0) /* br x17 */
			rule.cfa_offset = 0;
	}
}

static void visit_code(const ElfFile *file, uint64_t offset, Stubs stubs,
		       void (*decode)(const Stubs *))
{
	g_autofree uint8_t *bytes = g_malloc(stubs.size);
	stubs.bytes = bytes;
	if (stubs.size && elf_file_read(file, offset, bytes, stubs.size))
		decode(&stubs);
}

void plt_rules_visit(const ElfFile *file, uint64_t start, uint64_t end, RuleVisitor *visit,
		     void *context)
{
	bool is_arm64 = elf_file_info(file)->machine == EM_AARCH64;
	for (size_t i = 0; i < G_N_ELEMENTS(plt_names); i++) {
		const ElfSection *plt = elf_file_section(file, plt_names[i]);
		if (!plt || plt->address >= end)
			continue;
		uint64_t skip = start > plt->address ? start - plt->address : 0;
		skip -= skip % PLT_ENTRY_SIZE;
		if (skip >= plt->size)
			continue;
		uint64_t size = MIN(plt->size - skip, end - plt->address - skip + PLT_ENTRY_SIZE);
		visit_code(file, plt->offset + skip,
			   (Stubs){ NULL, size, plt->address + skip, visit, context },
			   is_arm64 ? visit_arm64_plt : visit_x86_plt);
	}
}

bool plt_holds(const ElfFile *file, uint64_t address)
{
	for (size_t i = 0; i < G_N_ELEMENTS(plt_names); i++) {
		const ElfSection *plt = elf_file_section(file, plt_names[i]);
		if (plt && address - plt->address < plt->size)
			return true;
	}
	return false;
}
