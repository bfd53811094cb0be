#include "daemon/unwind/page_builder.h"
#include "tests/unit.h"

TEST(page_gives_the_rule_painted_last_at_every_offset)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int longest = 2; longest <= RULE_PAGE_SIZE; longest *= 8) {
		g_autofree int32_t *expected = g_new0(int32_t, RULE_PAGE_SIZE);
		PageBuilder *builder = page_builder_new(&(Rule){ .kind = RULE_OFFSETS });
		for (int i = 0; i < 3000; i++) {
			int start = g_rand_int_range(random, 0, RULE_PAGE_SIZE);
			int end = start + g_rand_int_range(random, 1, longest);
			Rule rule = { g_rand_int_range(random, 0, 500), .kind = RULE_OFFSETS };
			page_builder_paint(builder, start, MIN(end, RULE_PAGE_SIZE), &rule);
			for (int at = start; at < MIN(end, RULE_PAGE_SIZE); at++)
				expected[at] = rule.cfa_offset;
		}
		g_autofree RulePage *page = page_builder_finish(builder);
		int wrong = 0;
		for (int at = 0; at < RULE_PAGE_SIZE; at++)
			wrong += rule_page_find(page, at)->cfa_offset != expected[at];
		ck_assert_int_eq(wrong, 0);
	}
}

TEST(rules_beyond_the_limit_are_unknown_and_never_wrong)
{
	PageBuilder *builder = page_builder_new(&(Rule){ .kind = RULE_FRAME_POINTER });
	for (int at = 0; at < RULE_PAGE_SIZE; at++)
		page_builder_paint(builder, at, at + 1, &(Rule){ at, .kind = RULE_OFFSETS });
	g_autofree RulePage *page = page_builder_finish(builder);
	ck_assert_int_eq(rule_page_find(page, 1000)->cfa_offset, 1000);
	ck_assert_int_eq(rule_page_find(page, RULE_PAGE_SIZE - 1)->kind, RULE_UNKNOWN);
}
