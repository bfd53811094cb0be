#include "tools/debuginfo/quest.h"

#include "libsample/image/identity.h"

#include <zlib.h>

void quest_clear(Quest *quest)
{
	elf_file_unref(quest->found);
	elf_file_unref(quest->symbols_only);
	g_free(quest->other_build);
}

bool has_dwarf(const ElfFile *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

/* When files have no more in common, that is all that dwz puts in the one they share. */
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

bool quest_consider(Quest *quest, ElfFile *file)
{
	g_autoptr(ElfFile) candidate = file;
	if (!file)
		return true;
	if (!identity_equal(&elf_file_info(file)->identity, &quest->image->identity) &&
	    !(quest->has_checksum && checksum_of(file) == quest->checksum))
		return false;
	if (quest->debug ? has_dwarf(file) || is_only_strings(file) : has_code(file))
		quest->found = g_steal_pointer(&candidate);
	else if (!quest->symbols_only && elf_file_section(file, ".symtab"))
		quest->symbols_only = g_steal_pointer(&candidate);
	return true;
}

void quest_try_path(Quest *quest, const char *path)
{
	ElfFile *file = elf_file_open(path, 0, NULL);
	if (!file && quest->image->embedded_offset)
		file = elf_file_open(path, quest->image->embedded_offset, NULL);
	if (!quest_consider(quest, file) && !quest->other_build)
		quest->other_build = g_strdup(path);
}
