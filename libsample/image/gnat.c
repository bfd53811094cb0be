#include "libsample/image/gnat.h"

#include <string.h>

#define RUNTIME_PREFIX "__gnat_"

enum {
	BLOCK = 64 << 10
};

static bool names_the_runtime(const ElfFile *file, const ElfSection *strings)
{
	g_autofree char *block = g_malloc(BLOCK + sizeof RUNTIME_PREFIX);
	uint64_t total = strings ? MIN(strings->size, ELF_FILE_MAX_READ) : 0;
	for (uint64_t at = 0; at < total; at += BLOCK) {
		size_t size = elf_file_read_some(file, strings->offset + at, block,
						 MIN(total - at, BLOCK + sizeof RUNTIME_PREFIX));
		/* The NUL ends the previous name, so this matches only at the start of one. */
		if (memmem(block, size, "\0" RUNTIME_PREFIX, sizeof RUNTIME_PREFIX))
			return true;
	}
	return false;
}

bool gnat_is_symbol(const ElfFile *file, const char *name, GnatUse *use)
{
	if (!g_ascii_islower(name[0]) || !strstr(name, "__"))
		return false;
	if (*use == GNAT_NOT_ASKED)
		*use = names_the_runtime(file, elf_file_section(file, ".dynstr")) ||
				       names_the_runtime(file, elf_file_section(file, ".strtab"))
			       ? GNAT_USED
			       : GNAT_UNUSED;
	return *use == GNAT_USED;
}
