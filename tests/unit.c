/* Runs every TEST. Each file is a suite, so CK_RUN_SUITE=test_walk tests/unit runs one file. */
#include "tests/unit.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

extern const UnitTest *const __start_unit_tests[];
extern const UnitTest *const __stop_unit_tests[];

enum {
	TIMEOUT_SECONDS = 120
};

static TCase *add_suite(SRunner *runner, const char *file)
{
	g_autofree char *name = g_path_get_basename(file);
	*strrchr(name, '.') = '\0';
	Suite *suite = suite_create(g_intern_string(name));
	TCase *cases = tcase_create(g_intern_string(name));
	tcase_set_timeout(cases, TIMEOUT_SECONDS);
	suite_add_tcase(suite, cases);
	srunner_add_suite(runner, suite);
	return cases;
}

int main(void)
{
	SRunner *runner = srunner_create(NULL);
	const char *file = NULL;
	TCase *cases = NULL;
	for (const UnitTest *const *entry = __start_unit_tests; entry < __stop_unit_tests;
	     entry++) {
		if (g_strcmp0(file, (*entry)->file) != 0) {
			file = (*entry)->file;
			cases = add_suite(runner, file);
		}
		tcase_add_test(cases, *(*entry)->test);
	}
	srunner_run_all(runner, CK_ENV);
	bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
