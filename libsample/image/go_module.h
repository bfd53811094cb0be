/*
 * Finds Go's runtime.moduledata, which starts with the address of the table of functions. Since Go
 * 1.26, nothing else says where the code starts.
 */
#pragma once

#include "libsample/image/elf_file.h"

/* What the right moduledata must agree with. `table` and `names` are ELF addresses. */
typedef struct {
	uint64_t table, names;
	uint32_t first_entry; /* from the start of the code */
} GoModuleClues;

/* The address that the table's entries count from, or 0. */
uint64_t go_module_text(const ElfFile *file, const GoModuleClues *clues);
