#include "libevents/cpus.h"
#include "tests/unit.h"

#include <glib.h>

TEST(lists_print_in_their_shortest_form)
{
	static const char *const cases[][2] = {
		{ "", "" },
		{ "0\n", "0" },
		{ " 3 , 1 - 2,8, ", "1-3,8" },
		{ "8191", "8191" },
		{ "63,64,200", "63-64,200" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		TallyCpus cpus;
		ck_assert(tally_cpus_parse(cases[i][0], &cpus, NULL));
		g_autofree char *list = tally_cpus_format(&cpus);
		ck_assert_str_eq(list, cases[i][1]);
	}
}
END_TEST

TEST(malformed_lists_are_refused)
{
	static const char *const cases[] = { "a",   "1-",   "-1",   "3-1",
					     "1 2", "1,,2", "8192", "0-99999999999999999999" };
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		TallyCpus cpus;
		TallyError error;
		ck_assert_msg(!tally_cpus_parse(cases[i], &cpus, &error), "%s", cases[i]);
		ck_assert_int_eq(error.kind, TALLY_ERROR_INVALID);
	}
}
END_TEST
