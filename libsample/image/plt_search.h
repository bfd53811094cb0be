/* Finds the PLT of a file that has no section headers. */
#pragma once

#include "libsample/image/elf_headers.h"
#include "libsample/image/symbol_table.h"

/* What the dynamic section tells about the PLT, in ELF addresses. */
typedef struct {
	Extent slots;	     /* the GOT slots of its relocations; only stubs jump through them */
	uint64_t got_plt;    /* DT_PLTGOT */
	uint64_t tables_end; /* the end of its table of relocations */
} PltClues;

/* The run of stubs in an executable segment. It is empty when there is none. */
Extent plt_search(const ElfHeaders *headers, const ByteSource *source, const Elf64_Phdr *segment,
		  const PltClues *clues);
