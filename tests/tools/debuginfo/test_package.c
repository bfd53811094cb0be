#include "libsample/image/elf_file.h"
#include "tests/libsample/image/scratch.h"
#include "tests/unit.h"
#include "tools/debuginfo/debian_package.h"

static void expect_symbols(const Scratch *root, const char *package, const char *expected)
{
	g_autofree char *found = package_with_symbols(root, package);
	ck_assert_pstr_eq(found, expected);
}

TEST(only_a_debug_package_that_exists_is_named)
{
	g_autoptr(Scratch) root = scratch_new();
	scratch_write(root, "var/lib/apt/lists/main_Packages",
		      "Package: nginx-dbgsym\n\nPackage: valgrind-dbg\n", -1);
	expect_symbols(root, "nginx", "nginx-dbgsym");
	expect_symbols(root, "valgrind", "valgrind-dbg");
	expect_symbols(root, "docker-ce", NULL);
	expect_symbols(root, "libc6", "libc6-dbg");
	expect_symbols(root, "python3.11-minimal", "python3.11-dbg");
	expect_symbols(root, "libpython3.13-stdlib", "python3.13-dbg");
	expect_symbols(root, "openjdk-17-jre-headless", "openjdk-17-dbg");
	expect_symbols(root, "perl-base", "perl-debug");
}
END_TEST

TEST(package_does_not_own_another_build_at_its_path)
{
	g_autoptr(Scratch) root = scratch_new();
	g_autoptr(ElfFile) vdso = elf_file_own_vdso(NULL);
	ImageInfo image = *elf_file_info(vdso);
	image.path = "/usr/bin/tool";
	g_autoptr(GBytes) bytes = elf_file_read_bytes(vdso, 0, image.size);
	scratch_write(root, "usr/bin/tool", g_bytes_get_data(bytes, NULL), image.size);
	scratch_write(root, "var/lib/dpkg/info/tools:amd64.list", "/.\n/bin/tool\n", -1);
	g_autofree char *owner = package_owning(root, &image);
	ck_assert_pstr_eq(owner, "tools");
	image.identity.bytes[0] ^= 1;
	ck_assert_ptr_null(package_owning(root, &image));
}
END_TEST
