#include "daemon/unwind/analysis/analysis.h"
#include "tests/unit.h"

enum {
	MAX_BYTES = 128,
	NO_RULE = -1,
	ROOT = -2,
};

/* An instruction, and what holds before it runs. Saves are in words from the CFA. */
typedef struct {
	uint32_t instruction;
	int frame, return_address, x19;
} Line;

static void keep_rule(void *rules, uint64_t start, uint64_t end, const Rule *rule)
{
	for (; start < end; start++)
		((Rule *)rules)[start] = *rule;
}

static void ignore_start(void *context, uint64_t address, uint8_t flag)
{
	(void)context, (void)address, (void)flag;
}

static bool is_nothing(void *context, uint64_t address)
{
	(void)context, (void)address;
	return false;
}

static void analyse(uint16_t machine, const void *bytes, size_t size, Rule *rules)
{
	CodeWithoutCfi code = { machine, bytes, size, .lookup = { .is_function = is_nothing } };
	analyse_code(&code, &(AnalysisOutput){ keep_rule, ignore_start, rules });
}

static int frame_of(const Rule *rule)
{
	return rule->kind == RULE_OFFSETS ? rule->cfa_offset
	       : rule->kind == RULE_END	  ? ROOT
					  : NO_RULE;
}

static void assert_arm64(const Line *lines, size_t count)
{
	uint32_t code[MAX_BYTES / 4];
	Rule rules[MAX_BYTES] = { 0 };
	for (size_t i = 0; i < count; i++)
		code[i] = lines[i].instruction;
	analyse(MACHINE_ARM64, code, 4 * count, rules);
	for (size_t i = 0; i < count; i++) {
		const Rule *rule = &rules[4 * i];
		ck_assert_msg(frame_of(rule) == lines[i].frame, "line %zu: %d", i, frame_of(rule));
		ck_assert_int_eq(rule->saved[SLOT_RETURN_ADDRESS], lines[i].return_address);
		ck_assert_int_eq(rule->saved[2], lines[i].x19);
	}
}

TEST(rules_follow_the_stack_along_each_branch)
{
	static const Line lines[] = {
		{ 0xb4000100, 0, 0, 0 },       /* cbz x0, 1f */
		{ 0xa9be7bfd, 0, 0, 0 },       /* stp x29, x30, [sp, -32]! */
		{ 0xf9000bf3, 32, -3, 0 },     /* str x19, [sp, 16] */
		{ 0xd100c3ff, 32, -3, -2 },    /* sub sp, sp, 48 */
		{ 0x94000006, 80, -3, -2 },    /* bl 2f */
		{ 0x9100c3ff, 80, -3, -2 },    /* add sp, sp, 48 */
		{ 0xf9400bf3, 32, -3, -2 },    /* ldr x19, [sp, 16] */
		{ 0xa8c27bfd, 32, -3, 0 },     /* ldp x29, x30, [sp], 32 */
		{ 0xd65f03c0, 0, 0, 0 },       /* 1: ret */
		{ 0xd503201f, NO_RULE, 0, 0 }, /* nop */
		{ 0xf81f0ffe, 0, 0, 0 },       /* 2: str x30, [sp, -16]! */
		{ 0xf84107fe, 16, -2, 0 },     /* ldr x30, [sp], 16 */
		{ 0xd65f03c0, 0, 0, 0 },       /* ret */
	};
	assert_arm64(lines, G_N_ELEMENTS(lines));
}

TEST(call_that_never_returns_does_not_lend_its_frame_to_the_next_function)
{
	static const Line lines[] = {
		{ 0xf81f0ffe, 0, 0, 0 },   /* str x30, [sp, -16]! */
		{ 0x94001000, 16, -2, 0 }, /* bl abort */
		{ 0xf81e0ffe, 0, 0, 0 },   /* str x30, [sp, -32]! */
		{ 0x94002000, 32, -4, 0 }, /* bl exit */
	};
	assert_arm64(lines, G_N_ELEMENTS(lines));
}

TEST(child_of_clone_is_a_root)
{
	static const Line lines[] = {
		{ 0xd4000001, 0, 0, 0 },    /* svc 0 */
		{ 0xb4000040, 0, 0, 0 },    /* cbz x0, 1f */
		{ 0xd65f03c0, 0, 0, 0 },    /* ret */
		{ 0xa8c103e1, 0, 0, 0 },    /* 1: ldp x1, x0, [sp], 16 */
		{ 0xd63f0020, ROOT, 0, 0 }, /* blr x1 */
	};
	assert_arm64(lines, G_N_ELEMENTS(lines));
}

TEST(code_that_nothing_confirms_gets_no_rule)
{
	static const Line lines[] = {
		{ 0xd2800020, NO_RULE, 0, 0 }, /* mov x0, 1 */
		{ 0xd61f0020, NO_RULE, 0, 0 }, /* br x1 */
		{ 0x910083ff, NO_RULE, 0, 0 }, /* add sp, sp, 32 */
		{ 0xd65f03c0, NO_RULE, 0, 0 }, /* ret */
	};
	assert_arm64(lines, G_N_ELEMENTS(lines));
}

TEST(return_from_a_signal_is_found_by_the_byte_before_it)
{
	const uint32_t code[] = { 0xd503201f, 0xd2801168, 0xd4000001 };
	Rule rules[sizeof code] = { 0 };
	analyse(MACHINE_ARM64, code, sizeof code, rules);
	ck_assert_int_eq(rules[3].kind, RULE_SIGNAL);
	ck_assert_int_eq(rules[8].kind, RULE_SIGNAL);
}

TEST(every_form_of_x86_call_is_seen_from_its_end)
{
	static const char *const calls[] = {
		"\xe8\1\2\3\4",		"\xff\xd0",
		"\x41\xff\xd4",		"\xff\x10",
		"\xff\x50\x08",		"\xff\x14\x24",
		"\xff\x54\x24\x08",	"\xff\x15\1\2\3\4",
		"\xff\x90\1\2\3\4",	"\xff\x14\xc5\1\2\3\4",
		"\xff\x94\x24\1\2\3\4",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
		g_autofree char *code =
			g_strconcat("\x90\x90\x90\x90\x90\x90", calls[i], "\xc3", NULL);
		const uint8_t *bytes = (const uint8_t *)code;
		ck_assert(operation_may_end_in_call(MACHINE_X86_64, bytes, strlen(code) - 1));
		ck_assert(!operation_may_end_in_call(MACHINE_X86_64, bytes, strlen(code)));
	}
}
