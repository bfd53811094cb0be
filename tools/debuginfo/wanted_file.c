#include "tools/debuginfo/wanted_file.h"

#include "libsample/image/identity.h"

#include <zlib.h>

void wanted_file_clear(WantedFile *wanted)
{
	elf_file_unref(wanted->found);
	elf_file_unref(wanted->symbols_only);
	g_free(wanted->other_build);
}

bool has_dwarf(const ElfFile *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

/* When the files share nothing but strings, dwz puts only a .debug_str in their shared file. */
static bool is_only_strings(const ElfFile *file)
{
	return elf_file_type(file) == ET_REL && elf_file_section(file, ".debug_str");
}

static bool has_code(const ElfFile *file)
{
	size_t count;
	const ElfSection *sections = elf_file_sections(file, &count);
	for (size_t i = 0; i < count; i++)
		if ((sections[i].flags & SHF_EXECINSTR) && sections[i].type == SHT_NOBITS)
			return false;
	return true;
}

static uint32_t checksum_of(const ElfFile *file)
{
	uint8_t block[64 << 10];
	uint32_t checksum = 0;
	uint64_t offset = 0;
	for (size_t size; (size = elf_file_read_some(file, offset, block, sizeof block));
	     offset += size)
		checksum = crc32(checksum, block, size);
	return checksum;
}

bool wanted_file_consider(WantedFile *wanted, ElfFile *file)
{
	g_autoptr(ElfFile) candidate = file;
	if (!file)
		return true;
	if (!identity_equal(&elf_file_info(file)->identity, &wanted->image->identity) &&
	    !(wanted->has_checksum && checksum_of(file) == wanted->checksum))
		return false;
	if (wanted->debug ? has_dwarf(file) || is_only_strings(file) : has_code(file))
		wanted->found = g_steal_pointer(&candidate);
	else if (!wanted->symbols_only && elf_file_section(file, ".symtab"))
		wanted->symbols_only = g_steal_pointer(&candidate);
	return true;
}

void wanted_file_try_path(WantedFile *wanted, TimedOpener *opener, const char *path)
{
	ElfFile *file = timed_opener_open_elf(opener, path, wanted->image->embedded_offset);
	if (!wanted_file_consider(wanted, file) && !wanted->other_build)
		wanted->other_build = g_strdup(path);
}
