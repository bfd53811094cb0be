#include "libsample/image/function_table.h"
#include "libsample/image/identity.h"
#include "tests/libsample/image/scratch.h"
#include "tests/unit.h"

#include <sys/stat.h>
#include <unistd.h>

/* The vDSO is a small library that every machine has. It is written `start` bytes into "elf". */
static ElfFile *write_vdso(const Scratch *scratch, size_t start)
{
	ElfFile *vdso = elf_file_own_vdso(NULL);
	size_t size = elf_file_info(vdso)->size;
	g_autofree char *bytes = g_malloc0(start + size + 100);
	ck_assert(elf_file_read(vdso, 0, bytes + start, size));
	scratch_write(scratch, "elf", bytes, start + size + 100);
	return vdso;
}

/* The offset of a function that has a name, or 0. */
static uint64_t some_function(FunctionTable *table, const ElfFile *file)
{
	Function function;
	for (uint64_t offset = 0; offset < elf_file_info(file)->size; offset += 16)
		if (function_table_find(table, offset, &function) && function.name)
			return function_table_is_current(table) ? offset : 0;
	return 0;
}

TEST(mapping_finds_the_elf_inside_another_file)
{
	g_autoptr(Scratch) scratch = scratch_new();
	g_autoptr(ElfFile) vdso = write_vdso(scratch, 3 * 4096);
	int fd = scratch_open(scratch, "elf", O_RDONLY);
	g_autoptr(ElfFile) file = elf_file_from_mapping(fd, 3 * 4096, "elf", NULL);
	const ImageInfo *info = elf_file_info(file);
	ck_assert_uint_eq(info->embedded_offset, 3 * 4096);
	ck_assert_uint_eq(info->size, elf_file_info(vdso)->size);
	ck_assert(identity_equal(&info->identity, &elf_file_info(vdso)->identity));
}
END_TEST

TEST(touched_file_keeps_its_names_and_truncated_one_has_none)
{
	g_autoptr(Scratch) scratch = scratch_new();
	elf_file_unref(write_vdso(scratch, 0));
	int fd = scratch_open(scratch, "elf", O_RDWR);
	g_autoptr(ElfFile) file = elf_file_from_fd(fd, 0, "elf", NULL);
	g_autoptr(FunctionTable) table = function_table_new(file);
	uint64_t offset = some_function(table, file);
	ck_assert_uint_ne(offset, 0);

	ck_assert_int_eq(futimens(fd, (struct timespec[2]){ 0 }), 0);
	ck_assert_uint_eq(some_function(table, file), offset);
	ck_assert_int_eq(ftruncate(fd, elf_file_info(file)->size - 1), 0);
	ck_assert_uint_eq(some_function(table, file), 0);
}
END_TEST

TEST(file_without_a_build_id_is_known_by_its_content)
{
	Elf64_Ehdr header = { .e_ident = ELFMAG "\2\1" };
	Identity identities[3];
	for (size_t i = 0; i < G_N_ELEMENTS(identities); i++) {
		header.e_entry = i / 2;
		g_autoptr(GBytes) bytes = g_bytes_new(&header, sizeof header);
		g_autoptr(ElfFile) file = elf_file_from_bytes(bytes, IMAGE_USER, "elf", NULL);
		identities[i] = elf_file_info(file)->identity;
	}
	ck_assert(identity_equal(&identities[0], &identities[1]));
	ck_assert(!identity_equal(&identities[0], &identities[2]));
}
END_TEST

TEST(fifo_is_refused_without_waiting)
{
	g_autoptr(Scratch) scratch = scratch_new();
	g_autofree char *path = g_build_filename(scratch, "fifo", NULL);
	ck_assert_int_eq(mkfifo(path, 0600), 0);
	g_autoptr(GError) error = NULL;
	ck_assert_ptr_null(elf_file_open(path, 0, &error));
	ck_assert(g_str_has_suffix(error->message, "is not a regular file"));
}
END_TEST
