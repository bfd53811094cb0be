#include "tests/unit.h"
#include "tools/profile/pattern.h"

TEST(a_symbol_may_be_typed_without_its_trimmings)
{
	static const char *const pairs[][2] = {
		{ "find", "ns::Map<a::B<int>, c>::find<char>" },
		{ "Map::find", "ns::Map<int>::find" },
		{ "ns::*", "ns::Map<int>::find" },
		{ "operator<<", "ns::Stream<char>::operator<<" },
		{ "operator[]", "ns::Map<int>::operator[]" },
		{ "parse", "parse.part.0" },
		{ "parse", "ns::parse [clone .cold]" },
		{ "sum", "words::sum::<[u8; 2]>" },
		{ "hashbrown::*", "<hashbrown::raw::Table>::find" },
		{ "next", "<Lines as Iterator>::next" },
		{ "mallocgc", "runtime.mallocgc" },
		{ "unpack", "go/token.(*File).unpack" },
		{ "token.(*File).unpack", "go/token.(*File).unpack" },
	};
	for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++)
		ck_assert_msg(symbol_matches(pairs[i][0], pairs[i][1]), "%s", pairs[i][1]);
}
END_TEST

TEST(part_of_a_word_or_of_a_template_argument_is_no_match)
{
	ck_assert(!symbol_matches("malloc", "_int_malloc"));
	ck_assert(!symbol_matches("malloc", "malloc_consolidate"));
	ck_assert(!symbol_matches("Node", "std::vector<ast::Node>::size"));
	ck_assert(!symbol_matches("gc", "runtime.mallocgc"));
	ck_assert(!symbol_matches("so*", "libz.so.1+0x3f20"));
	ck_assert(!symbol_matches("*", NULL));
}
END_TEST

TEST(brackets_in_a_path_match_themselves)
{
	ck_assert(path_matches("[kernel]", "[kernel]"));
	ck_assert(!path_matches("lib", "/usr/lib/libc.so.6"));
}
END_TEST
