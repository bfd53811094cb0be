/*
 * libdw's view of one ELF. Left alone, libdw inflates every section it knows, with zlib, so that
 * libc costs a report 50 ms. Here it is handed only the sections about code, already unpacked.
 */
#pragma once

#include "libsample/image/elf_file.h"

#include <elfutils/libdw.h>

/* All zero is a closed handle. */
typedef struct {
	Dwarf *dwarf;
	Elf *elf;
	GSList *buffers;
} DwarfHandle;

/* `file` must outlive it. Close it even when this fails. */
bool dwarf_handle_open(DwarfHandle *handle, const ElfFile *file);
void dwarf_handle_close(DwarfHandle *handle);
