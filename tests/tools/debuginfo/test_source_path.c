#include "tests/unit.h"
#include "tools/debuginfo/source_path.h"

#include <glib.h>

static void expect(const char *directory, const char *path, const char *expected)
{
	g_autofree char *found = source_path(directory, path);
	ck_assert_str_eq(found, expected);
}

TEST(one_file_has_one_spelling)
{
	expect("/project/build", "../src/./a.c", "/project/src/a.c");
	expect("/project/build", "/usr/include/a.h", "/usr/include/a.h");
	expect("./malloc", "./malloc/malloc.c", "malloc/malloc.c");
	expect("./malloc", "../include/a.h", "include/a.h");
	expect(NULL, "../../a/../b.c", "../../b.c");
}
END_TEST
