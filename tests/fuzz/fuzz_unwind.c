/* An ELF file's call frame information, compiled, and walked with the file's bytes as a stack. */
#include "daemon/unwind/compiler.h"
#include "daemon/unwind/walk.h"
#include "tests/fuzz/fuzz.h"

#include <linux/perf_event.h>

static FoundCode find_code(void *page, uint64_t address)
{
	return (FoundCode){ CODE_HAS_RULES, page, .file_offset = address };
}

static void walk_from(uint64_t pc, uint16_t machine, RulePage *page, const StackCopy *copy)
{
	uint64_t mask = walk_register_mask(machine), values[64];
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		values[i] = pc;
	Walk walk;
	UserStack stack;
	if (!walk_start(&walk, &stack, machine, PERF_SAMPLE_REGS_ABI_64, mask, values))
		return;
	stack.depth = WALK_MAX_FRAMES - 8;
	walk_continue(&walk, copy, &(CodeFinder){ find_code, page }, &stack);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
	g_autoptr(ElfFile) file = elf_file_from_bytes(bytes, IMAGE_VDSO, "input", NULL);
	if (!file)
		return 0;
	g_autoptr(RuleCompiler) compiler = rule_compiler_new(file);
	g_autofree RulePage *page = rule_compiler_compile(compiler, 0);
	StackCopy copy = { .bytes = data, .size = size };
	for (size_t row = 0; row <= MIN(page->buckets[RULE_PAGE_BUCKETS], 200); row++)
		walk_from(page->rows[row].start, elf_file_info(file)->machine, page, &copy);
	return 0;
}
