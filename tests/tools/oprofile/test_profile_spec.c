#include "tests/unit.h"
#include "tools/oprofile/profile_spec.h"

static GPtrArray *parse(const char *line, GError **error)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	return profile_specs_parse(words, error);
}

static const char *word_of(const GPtrArray *specs, size_t side, SpecTag tag, size_t index)
{
	const GPtrArray *words = ((ProfileSpec *)specs->pdata[side])->words[tag];
	return index < words->len ? words->pdata[index] : NULL;
}

TEST(words_outside_braces_apply_to_both_sides)
{
	g_autoptr(GPtrArray) specs = parse("./a:b { session:old } { } event:E", NULL);
	ck_assert_uint_eq(specs->len, 2);
	for (size_t side = 0; side < 2; side++) {
		ck_assert_pstr_eq(word_of(specs, side, SPEC_BARE, 0), "./a:b");
		ck_assert_pstr_eq(word_of(specs, side, SPEC_EVENT, 0), "E");
		ck_assert_pstr_eq(word_of(specs, side, SPEC_SESSION, 0), side ? NULL : "old");
	}
}
END_TEST

TEST(lists_split_on_commas_that_are_not_escaped)
{
	g_autoptr(GPtrArray) specs = parse("Image:a\\,b,,c unit-mask:0x41,all,7", NULL);
	ck_assert_pstr_eq(word_of(specs, 0, SPEC_IMAGE, 0), "a,b");
	ck_assert_pstr_eq(word_of(specs, 0, SPEC_IMAGE, 1), "c");
	const GArray *masks = ((ProfileSpec *)specs->pdata[0])->numbers[SPEC_UNIT_MASK];
	ck_assert_uint_eq(masks->len, 2);
	ck_assert_uint_eq(g_array_index(masks, uint64_t, 0), 0x41);
}
END_TEST

TEST(malformed_specifications_are_refused)
{
	const char *const lines[] = { "{",	 "}",	  "{ { } }", "{ } { } { }",
				      "{a} {b}", "cpu:x", "image:",  "tid:-1" };
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		g_autoptr(GError) error = NULL;
		ck_assert_msg(!parse(lines[i], &error) && error, "%s", lines[i]);
	}
}
END_TEST
