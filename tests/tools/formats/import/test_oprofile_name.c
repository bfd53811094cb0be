#include "tests/unit.h"
#include "tools/formats/import/oprofile_name.h"

TEST(an_arc_from_anonymous_memory_into_a_module)
{
	g_autoptr(OprofileName) name = oprofile_name_parse(
		"{root}/bin/a b/{dep}/{anon:[vdso]}/7.0x1000.0x2fff/{cg}/{kern}/ext4/MEM.LOAD.500.65.7.8.all");
	ck_assert_str_eq(name->application.name, "/bin/a b");
	ck_assert_str_eq(name->image.name, "[vdso]");
	ck_assert(name->image.start == 0x1000 && name->image.end == 0x3000);
	ck_assert_int_eq(name->callee.kind, OPROFILE_KERNEL);
	ck_assert_str_eq(name->callee.name, "ext4");
	ck_assert_str_eq(name->event, "MEM.LOAD");
	ck_assert(name->period == 500 && name->unit_mask == 65);
	ck_assert(name->tgid == 7 && name->tid == 8 && name->cpu == UNKNOWN_ID);
}
END_TEST

TEST(a_program_may_have_only_a_name)
{
	g_autoptr(OprofileName) name =
		oprofile_name_parse("kworker/0:1/{dep}/{kern}/no-vmlinux/E.1.0.all.all.all");
	ck_assert_int_eq(name->application.kind, OPROFILE_PROCESS);
	ck_assert_str_eq(name->application.name, "kworker/0:1");
	ck_assert_ptr_null(name->callee.name);
}
END_TEST

TEST(other_paths_are_no_sample_files)
{
	const char *const paths[] = {
		"stats/throttled",
		"{root}/a/{dep}/E.1.0.all.all.all",
		"{root}/a/{dep}/{root}/a/E.1.0.all.all",
		"{root}/a/{dep}/{root}/a/E.1.0.all.all.some",
		"{root}/a/{dep}/{anon:anon}/7.0x2000.0x1000/E.1.0.all.all.all",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		ck_assert_msg(!oprofile_name_parse(paths[i]), "%s", paths[i]);
}
END_TEST
