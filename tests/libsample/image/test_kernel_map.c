#include "libsample/image/kernel_map.h"
#include "tests/libsample/image/scratch.h"
#include "tests/unit.h"

#include <sys/stat.h>

#define TEXT 0xffffffff9a000000U
#define MODULES 0xffffffffd0000000U
#define BUILD_ID(byte) "\4\0\0\0\4\0\0\0\3\0\0\0GNU\0abc" byte, 20

static Scratch *fake_machine(void)
{
	Scratch *machine = scratch_new();
	scratch_write(machine, "kallsyms",
		      "0000000000001000 A per_cpu_thing\n"
		      "ffffffff9a000000 T _stext\n"
		      "ffffffff9a000000 T startup\n"
		      "ffffffff9a000100 T __pfx_schedule\n"
		      "ffffffff9a000110 T schedule\n"
		      "ffffffff9a000110 t __schedule_alias\n"
		      "ffffffff9a000200 T _etext\n"
		      "ffffffff9a000300 D some_data\n"
		      "ffffffffd0000040 t second\t[disk]\n"
		      "ffffffffd0000000 t first\t[disk]\n"
		      "ffffffffd0000000 t other\t[net]\n",
		      -1);
	scratch_write(machine, "modules", "disk 8192 0 - Live 0xffffffffd0000000 (O)\n", -1);
	scratch_write(machine, "sys/kernel/random/boot_id", "one\n", -1);
	scratch_write(machine, "kernel/notes", BUILD_ID("1"));
	scratch_write(machine, "module/disk/notes/.note.gnu.build-id", BUILD_ID("2"));
	return machine;
}

static void *keep(KernelImage *image)
{
	return image;
}

static KernelMap *map_of(const Scratch *machine)
{
	g_autofree char *cache = g_build_filename(machine, "cache", NULL);
	return kernel_map_new(&(KernelMapOptions){ machine, machine, cache, keep,
						   (GDestroyNotify)kernel_image_free });
}

static void expect(KernelMap *map, uint64_t address, const char *expected)
{
	uint64_t offset;
	KernelImage *image = kernel_map_find(map, address, &offset);
	Function function;
	g_autofree char *found = g_strdup_printf(
		"%s+%" G_GINT64_MODIFIER "x %s", kernel_image_info(image)->path, offset,
		kernel_image_function(image, offset, &function) ? function.name : "?");
	ck_assert_str_eq(found, expected);
}

TEST(kernel_functions_end_at_padding_and_at_the_end_of_text)
{
	g_autoptr(Scratch) machine = fake_machine();
	g_autoptr(KernelMap) map = map_of(machine);
	expect(map, TEXT + 0xff, "[kernel]+ff startup");
	expect(map, TEXT + 0x100, "[kernel]+100 ?");
	expect(map, TEXT + 0x10f, "[kernel]+10f schedule");
	expect(map, TEXT + 0x1ff, "[kernel]+1ff schedule");
	expect(map, TEXT + 0x200, "[kernel]+200 ?");
	expect(map, MODULES + 0x3f, "[disk]+3f first");
	expect(map, MODULES + 0x40, "[disk]+40 second");
	expect(map, MODULES + 0x2000, "[kernel-unknown]+0 ?");
}
END_TEST

TEST(module_that_takes_the_place_of_another_has_its_own_names)
{
	g_autoptr(Scratch) machine = fake_machine();
	g_autoptr(KernelMap) map = map_of(machine);
	expect(map, MODULES, "[disk]+0 first");
	scratch_write(machine, "modules", "net 8192 0 - Live 0xffffffffd0000000\n", -1);
	kernel_map_expire(map);
	expect(map, MODULES, "[net]+0 other");
}
END_TEST

TEST(module_that_is_first_seen_with_its_start_up_code_has_names)
{
	g_autoptr(Scratch) machine = fake_machine();
	g_autoptr(KernelMap) map = map_of(machine);
	scratch_write(machine, "modules", "disk 16384 1 - Loading 0xffffffffd0000000\n", -1);
	uint64_t offset;
	kernel_map_find(map, MODULES, &offset);
	scratch_write(machine, "modules", "disk 8192 0 - Live 0xffffffffd0000000\n", -1);
	expect(map, MODULES + 0x40, "[disk]+40 second");
}
END_TEST

TEST(bpf_program_is_named_only_while_it_is_loaded)
{
	g_autoptr(Scratch) machine = fake_machine();
	g_autoptr(KernelMap) map = map_of(machine);
	kernel_map_add_symbol(map, MODULES + 0x4000, 0x20, "bpf_prog_1_filter");
	kernel_map_expire(map);
	expect(map, MODULES + 0x4020, "[kernel-unknown]+0 ?");
	expect(map, MODULES + 0x401f, "[bpf]+1f bpf_prog_1_filter");
	kernel_map_remove_symbol(map, MODULES + 0x4000);
	expect(map, MODULES + 0x401f, "[kernel-unknown]+0 ?");
}
END_TEST

TEST(hidden_addresses_give_no_offset_away)
{
	g_autoptr(Scratch) machine = fake_machine();
	scratch_write(machine, "kallsyms", "0000000000000000 T _stext\n", -1);
	g_autoptr(KernelMap) map = map_of(machine);
	ck_assert(kernel_map_is_hidden(map));
	expect(map, TEXT + 0x110, "[kernel]+0 ?");
}
END_TEST

static void expect_anew(const Scratch *machine, const char *expected)
{
	g_autoptr(KernelMap) map = map_of(machine);
	expect(map, TEXT + 0x110, expected);
}

TEST(cache_serves_one_boot_of_one_build_and_only_while_private)
{
	g_autoptr(Scratch) machine = fake_machine();
	g_autofree char *cached = g_build_filename(machine, "cache", NULL);
	expect_anew(machine, "[kernel]+110 schedule");
	scratch_write(machine, "kallsyms", "ffffffff9a000000 T _stext\nffffffff9a000110 T a\n", -1);
	expect_anew(machine, "[kernel]+110 schedule");

	scratch_write(machine, "sys/kernel/random/boot_id", "two\n", -1);
	expect_anew(machine, "[kernel]+110 a");

	scratch_write(machine, "kallsyms", "ffffffff9a000000 T _stext\nffffffff9a000110 T b\n", -1);
	scratch_write(machine, "kernel/notes", BUILD_ID("3"));
	expect_anew(machine, "[kernel]+110 b");

	scratch_write(machine, "kallsyms", "ffffffff9a000000 T _stext\nffffffff9a000110 T c\n", -1);
	ck_assert_int_eq(chmod(cached, 0777), 0);
	expect_anew(machine, "[kernel]+110 c");
}
END_TEST

TEST(cache_gives_the_functions_that_lie_across_its_slices)
{
	g_autoptr(Scratch) machine = fake_machine();
	scratch_write(machine, "kallsyms",
		      "ffffffff9a000000 T _stext\nffffffff9a03fff0 T across\n"
		      "ffffffff9a040010 t __pfx_next\nffffffff9a080000 T next\n",
		      -1);
	for (int run = 0; run < 2; run++) {
		g_autoptr(KernelMap) map = map_of(machine);
		expect(map, TEXT + 0x3ffff, "[kernel]+3ffff across");
		expect(map, TEXT + 0x40000, "[kernel]+40000 across");
		expect(map, TEXT + 0x40010, "[kernel]+40010 ?");
		expect(map, TEXT + 0x7ffff, "[kernel]+7ffff next");
		expect(map, TEXT + 0x80000, "[kernel]+80000 next");
		scratch_write(machine, "kallsyms", "ffffffff9a000000 T _stext\n", -1);
	}
}
END_TEST
