#include "daemon/unwind/general_rule.h"
#include "daemon/unwind/page_builder.h"
#include "daemon/unwind/page_check.h"
#include "tests/unit.h"

/* Its last bytes are the text of a general rule. */
static RulePage *page_with_text(void)
{
	PageBuilder *builder = page_builder_new(&(Rule){ .kind = RULE_FRAME_POINTER });
	g_autoptr(GByteArray) text = g_byte_array_new();
	FrameRow row = { .cfa = { COLUMN_EXPRESSION, .expression_size = 2,
				  .expression = (const uint8_t *)"ab" },
			 .changed = 1 << 3 };
	general_rule_encode(&(UnwindEntry){ 0 }, &row, text);
	Rule general = page_builder_add_general(builder, text);
	page_builder_paint(builder, 100, 200, &general);
	return page_builder_finish(builder);
}

TEST(page_is_sound_only_with_all_of_its_bytes)
{
	g_autofree RulePage *page = page_with_text();
	ck_assert(rule_page_is_sound(page, page->size));
	while (page->size--)
		ck_assert(!rule_page_is_sound(page, page->size));
}

TEST(page_that_points_outside_itself_is_not_sound)
{
	g_autofree RulePage *bucket = page_with_text(), *row = page_with_text();
	bucket->buckets[9] = 1000;
	row->rows[1].rule = 1000;
	ck_assert(!rule_page_is_sound(bucket, bucket->size) && !rule_page_is_sound(row, row->size));
}
