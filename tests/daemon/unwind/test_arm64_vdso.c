#include "daemon/unwind/arm64_vdso.h"
#include "tests/unit.h"

typedef struct {
	uint32_t instruction;
	int frame, return_address, x19; /* before it runs; saves are in words from the CFA */
} Line;

static void keep_rule(void *rules, uint64_t start, uint64_t end, const Rule *rule)
{
	for (; start < end; start += 4)
		((Rule *)rules)[start / 4] = *rule;
}

TEST(vdso_rules_follow_the_stack_along_each_branch)
{
	static const Line lines[] = {
		{ 0xb4000100, 0, 0, 0 },    /* cbz x0, 1f */
		{ 0xa9be7bfd, 0, 0, 0 },    /* stp x29, x30, [sp, -32]! */
		{ 0xf9000bf3, 32, -3, 0 },  /* str x19, [sp, 16] */
		{ 0xd100c3ff, 32, -3, -2 }, /* sub sp, sp, 48 */
		{ 0x94000006, 80, -3, -2 }, /* bl 2f */
		{ 0x9100c3ff, 80, -3, -2 }, /* add sp, sp, 48 */
		{ 0xf9400bf3, 32, -3, -2 }, /* ldr x19, [sp, 16] */
		{ 0xa8c27bfd, 32, -3, 0 },  /* ldp x29, x30, [sp], 32 */
		{ 0xd65f03c0, 0, 0, 0 },    /* 1: ret */
		{ 0xd503201f, 0, 0, 0 },    /* nop */
		{ 0xf81f0ffe, 0, 0, 0 },    /* 2: str x30, [sp, -16]! */
		{ 0xf84107fe, 16, -2, 0 },  /* ldr x30, [sp], 16 */
		{ 0xd65f03c0, 0, 0, 0 },    /* ret */
	};
	uint32_t code[G_N_ELEMENTS(lines)];
	Rule rules[G_N_ELEMENTS(lines)] = { 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
		code[i] = lines[i].instruction;
	arm64_vdso_visit((const uint8_t *)code, sizeof code, 0, keep_rule, rules);
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		ck_assert_int_eq(rules[i].kind, i == 9 ? RULE_UNKNOWN : RULE_OFFSETS);
		ck_assert_int_eq(rules[i].cfa_offset, lines[i].frame);
		ck_assert_int_eq(rules[i].saved[SLOT_RETURN_ADDRESS], lines[i].return_address);
		ck_assert_int_eq(rules[i].saved[2], lines[i].x19);
	}
}

TEST(vdso_that_cannot_be_followed_gets_no_rules)
{
	const uint32_t obstacles[] = { 0xd61f0020 /* br x1 */, 0x910003bf /* mov sp, x29 */ };
	for (size_t i = 0; i < G_N_ELEMENTS(obstacles); i++) {
		Rule rule = { .kind = RULE_FRAME_POINTER };
		arm64_vdso_visit((const uint8_t *)&obstacles[i], 4, 0, keep_rule, &rule);
		ck_assert_int_eq(rule.kind, RULE_FRAME_POINTER);
	}
}
