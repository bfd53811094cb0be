/* The look-ups in an ELF that recognising a runtime needs. Each reads the file, and may block. */
#pragma once

#include "libsample/image/symbol_table.h"

/*
 * Finds defined symbols of any type in `table`, which is SHT_DYNSYM or SHT_SYMTAB. `found` gets an
 * Extent for each name, which is empty for one that is missing. If the first name is missing, it
 * returns false quickly.
 */
bool elf_lookup_symbols(const ElfFile *file, uint32_t table, const char *const *names, size_t count,
			Extent *found);

/* The bytes that the file has for an address. */
bool elf_lookup_data(const ElfFile *file, uint64_t address, void *buffer, size_t size);

/* The rest of the first constant string that has `prefix` in it, cut to fit. */
bool elf_lookup_text_after(const ElfFile *file, const char *prefix, char *text, size_t size);

/* The longest run of code without CFI, with the function before it. May be empty. */
Extent elf_lookup_largest_gap(const ElfFile *file);

/* The rarely run code that gcc has split off from a function, even if stripped. May be empty. */
Extent elf_lookup_cold_part(const ElfFile *file, Extent function);
