/* Finds the PLT of a file that has no section headers. */
#pragma once

#include "libsample/image/elf_headers.h"
#include "libsample/image/symbol_table.h"

/* What the dynamic section tells of it, in ELF addresses. */
typedef struct {
	Extent slots;	     /* those of its relocations, through which nothing else jumps */
	uint64_t got_plt;    /* DT_PLTGOT */
	uint64_t tables_end; /* of its relocations */
} PltClues;

/* The run of stubs in an executable segment. It is empty when there is none. */
Extent plt_search(const ElfHeaders *headers, const ByteSource *source, const Elf64_Phdr *segment,
		  const PltClues *clues);
