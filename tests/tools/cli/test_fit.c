#include "tests/unit.h"
#include "tools/cli/fit.h"

#include <glib.h>

TEST(no_cut_is_ever_too_wide_or_splits_a_character)
{
	static const char *const parts[] = { "<",  ">", "(",	")", "::", "operator<",
					     "->", ".", "name", "é", "漢" };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int trial = 0; trial < 3000; trial++) {
		g_autoptr(GString) name = g_string_new(NULL);
		for (int i = g_rand_int_range(random, 0, 30); i > 0; i--)
			g_string_append(name,
					parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);
		size_t width = g_rand_int_range(random, 0, 40);
		g_autofree char *text = text_fit(name->str, width,
						 g_rand_int_range(random, CUT_END, CUT_SYMBOL + 1));
		ck_assert_msg(text_width(text) <= width && g_utf8_validate(text, -1, NULL), "%s",
			      name->str);
	}
}
END_TEST

TEST(short_cgroup_keeps_the_start_of_its_container_id)
{
	g_autofree char *rest = g_strnfill(52, 'e');
	g_autofree char *path =
		g_strconcat("/system.slice/docker-3f2a9c1be07d", rest, ".scope", NULL);
	g_autofree char *text = text_fit(path, 30, CUT_CGROUP);
	ck_assert_ptr_nonnull(strstr(text, "docker-3f2a9c1be07d"));
}
END_TEST
