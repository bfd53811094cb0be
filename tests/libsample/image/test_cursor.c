#include "libsample/image/cursor.h"
#include "tests/unit.h"

TEST(read_past_the_end_gives_zero_and_stays_failed)
{
	Cursor cursor = cursor_over("\x01\x02\x03", 3);
	ck_assert_uint_eq(cursor_u16(&cursor), 0x0201);
	ck_assert(!cursor.failed);
	ck_assert_uint_eq(cursor_u16(&cursor), 0);
	ck_assert_uint_eq(cursor_u8(&cursor), 0);
	ck_assert(cursor.failed && cursor_take(&cursor, 0).failed);
}
END_TEST

TEST(leb128_reads_the_examples_of_the_dwarf_standard)
{
	Cursor cursor = cursor_over("\x7f\xb9\x64\x7e\xff\x00\x80\x7f\xff\x7e", 10);
	ck_assert_uint_eq(cursor_uleb128(&cursor), 127);
	ck_assert_uint_eq(cursor_uleb128(&cursor), 12857);
	ck_assert_int_eq(cursor_sleb128(&cursor), -2);
	ck_assert_int_eq(cursor_sleb128(&cursor), 127);
	ck_assert_int_eq(cursor_sleb128(&cursor), -128);
	ck_assert_int_eq(cursor_sleb128(&cursor), -129);
	ck_assert(!cursor.failed);
}
END_TEST

TEST(number_or_string_without_an_end_fails)
{
	Cursor number = cursor_over("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 11);
	Cursor string = cursor_over("abc", 3);
	ck_assert_uint_eq(cursor_uleb128(&number), 0);
	ck_assert_str_eq(cursor_string(&string), "");
	ck_assert(number.failed && string.failed);
}
END_TEST
