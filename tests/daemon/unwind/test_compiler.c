#include "tests/daemon/unwind/compiled_file.h"
#include "tests/unit.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const char *libc_path(void)
{
	Dl_info info;
	ck_assert(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &info));
	return info.dli_fname;
}

/* In bytes from the CFA, or 0 where libdw names no place on the stack. */
static int64_t libdw_save(Dwarf_Frame *frame, uint32_t number)
{
	Dwarf_Op room[3], *operations;
	size_t count;
	ck_assert_int_eq(dwarf_frame_register(frame, number, room, &operations, &count), 0);
	return count == 2 && operations[0].atom == DW_OP_call_frame_cfa ? operations[1].number : 0;
}

/* False for a rule that libdw gives as an expression, or that is not one of offsets. */
static bool assert_same_rule(Dwarf_Frame *frame, const Rule *rule, uint16_t machine)
{
	Dwarf_Op *cfa;
	size_t count;
	ck_assert_int_eq(dwarf_frame_cfa(frame, &cfa, &count), 0);
	if (rule->kind != RULE_OFFSETS || count != 1 || cfa->atom != DW_OP_bregx)
		return false;
	ck_assert_int_eq(rule->cfa_register, cfa->number);
	ck_assert_int_eq(rule->cfa_offset, cfa->number2);
	for (uint32_t slot = 0; slot < machine_slot_count(machine); slot++)
		ck_assert_int_eq(rule->saved[slot] * 8,
				 libdw_save(frame, machine_slot_register(machine, slot)));
	return true;
}

TEST(rules_of_libc_agree_with_libdw)
{
	g_autoptr(CompiledFile) libc = compiled_file_open(libc_path());
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(elf_file_fd(libc->file), ELF_C_READ_MMAP, NULL);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
	const ElfSection *text = elf_file_section(libc->file, ".text");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int compared = 0;
	for (int i = 0; i < 5000; i++) {
		uint64_t address = text->address + g_rand_int_range(random, 0, text->size);
		const Rule *rule = compiled_file_rule(libc, address);
		g_autofree Dwarf_Frame *frame = NULL;
		if (dwarf_cfi_addrframe(cfi, address, &frame) == 0)
			compared +=
				assert_same_rule(frame, rule, elf_file_info(libc->file)->machine);
		else
			ck_assert_int_ne(rule->kind, RULE_UNKNOWN);
	}
	ck_assert_int_gt(compared, 4500);
	dwarf_cfi_end(cfi);
	elf_end(elf);
}

TEST(file_cut_short_gives_rules_that_end_a_walk)
{
	g_autofree char *bytes = NULL, *path = NULL;
	size_t size;
	ck_assert(g_file_get_contents(libc_path(), &bytes, &size, NULL));
	int fd = g_file_open_tmp(NULL, &path, NULL);
	ck_assert_int_eq(write(fd, bytes, size), size);
	g_autoptr(CompiledFile) libc = compiled_file_open(path);
	unlink(path);
	ck_assert_int_eq(ftruncate(fd, 0), 0);
	close(fd);
	uint64_t text = elf_file_section(libc->file, ".text")->address;
	ck_assert_int_eq(compiled_file_rule(libc, text)->kind, RULE_UNKNOWN);
}
