/*
 * Usage: check_analysis FILE
 * Analyses a file's .text as if it had no CFI, and judges each instruction's rule by the CFI.
 * Prints the address of each that is wrong, and then how many were right, wrong and left out.
 */
#include "daemon/unwind/analysis/analysis.h"
#include "daemon/unwind/plt_rules.h"
#include "tests/daemon/unwind/compiled_file.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	MARGIN = 32 << 10
};

typedef struct {
	CompiledFile *compiled;
	uint16_t machine;
	uint64_t start, end;
	Rule *rules; /* by byte */
	size_t right, wrong, left_out;
} Check;

static void keep_rule(void *context, uint64_t start, uint64_t end, const Rule *rule)
{
	Check *check = context;
	for (start = MAX(start, check->start); start < MIN(end, check->end); start++)
		check->rules[start - check->start] = *rule;
}

static void ignore_start(void *context, uint64_t address, uint8_t flag)
{
	(void)context, (void)address, (void)flag;
}

static bool is_function(void *context, uint64_t address)
{
	return plt_holds(((Check *)context)->compiled->file, address);
}

/*
 * CFI may note a save late, and need not note that a register is back. So they must agree where
 * both name a place, and at a call, where all that is saved has been noted.
 */
static bool agree(const Rule *found, const Rule *truth, uint16_t machine, bool is_call)
{
	if (found->cfa_register == truth->cfa_register) {
		if (found->cfa_offset != truth->cfa_offset)
			return false;
	} else {
		const Rule *framed = found->cfa_register == machine_fp(machine) ? found : truth;
		const Rule *other = framed == found ? truth : found;
		/* A record that both see, or the return just after one has been popped. */
		if (framed->cfa_offset != -8 * other->saved[SLOT_FRAME_POINTER] && is_call)
			return false;
	}
	for (uint32_t slot = 0; slot < machine_slot_count(machine); slot++) {
		int found_at = found->saved[slot], true_at = truth->saved[slot];
		if (found_at != true_at &&
		    (found_at ? true_at : is_call && slot <= SLOT_FRAME_POINTER))
			return false;
	}
	return true;
}

static void judge(Check *check, uint64_t address, const Operation *operation)
{
	const Rule *truth = compiled_file_rule(check->compiled, address);
	const Rule *found = &check->rules[address - check->start];
	if (truth->kind != RULE_OFFSETS || truth->flags & (RULE_INDIRECT | RULE_REALIGNED))
		return;
	if (found->kind != RULE_OFFSETS && found->kind != RULE_END) {
		check->left_out++;
	} else if (found->kind == RULE_OFFSETS &&
		   agree(found, truth, check->machine, operation->flow == GOES_TO_CALLEE)) {
		check->right++;
	} else {
		check->wrong++;
		printf("%" PRIx64 " has %d%+d, not %d%+d\n", address, found->cfa_register,
		       found->cfa_offset, truth->cfa_register, truth->cfa_offset);
	}
}

/* With as much around it as the compiler gives the analysis. */
static void check_page(Check *check, const ElfSection *text, const uint8_t *bytes)
{
	uint64_t start = check->start - MIN(MARGIN, check->start - text->address);
	uint64_t end = MIN(check->end + MARGIN, text->address + text->size);
	CodeWithoutCfi code = { check->machine, bytes + (start - text->address), end - start, start,
				.lookup = { is_function, check, NULL } };
	analyse_code(&code, &(AnalysisOutput){ keep_rule, ignore_start, check });
	g_autoptr(Decoded) decoded = decoded_new(code.machine, code.bytes, code.size, start);
	for (uint32_t line = 0; line < decoded->count; line++) {
		uint64_t address = decoded_address_of(decoded, line);
		const Operation *operation = &decoded->lines[line].operation;
		if (address >= check->start && address < check->end && !operation->is_padding)
			judge(check, address, operation);
	}
}

int main(int argc, char **argv)
{
	g_assert_cmpint(argc, ==, 2);
	g_autoptr(CompiledFile) compiled = compiled_file_open(argv[1]);
	const ElfSection *text = elf_file_section(compiled->file, ".text");
	g_autoptr(GBytes) bytes = elf_file_read_bytes(compiled->file, text->offset, text->size);
	g_autofree Rule *rules = g_new0(Rule, RULE_PAGE_SIZE);
	Check check = { compiled, elf_file_info(compiled->file)->machine, .rules = rules };
	for (uint64_t at = 0; at < text->size; at += RULE_PAGE_SIZE) {
		check.start = text->address + at;
		check.end = text->address + MIN(at + RULE_PAGE_SIZE, text->size);
		check_page(&check, text, g_bytes_get_data(bytes, NULL));
	}
	printf("%zu %zu %zu\n", check.right, check.wrong, check.left_out);
	return 0;
}
