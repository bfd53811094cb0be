/*
 * libdw's view of one ELF. Left alone, libdw inflates every section it knows, with zlib, so that
 * libc costs a report 50 ms. Here it is handed only the sections about code, already unpacked.
 */
#pragma once

#include "libsample/image/cursor.h"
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
/* The same, but it leaves `dwarf` NULL: for a file that libdw cannot read, such as a .dwp. */
bool dwarf_handle_open_elf(DwarfHandle *handle, const ElfFile *file);
void dwarf_handle_close(DwarfHandle *handle);

/* The unpacked bytes of a section; none when there is no such section. */
Cursor dwarf_handle_section(const DwarfHandle *handle, const char *name);

typedef struct {
	const char *name;
	Cursor bytes;
} DwarfSection;

/*
 * As dwarf_handle_open(), for a made-up file with only these sections. Their bytes are not copied.
 */
bool dwarf_handle_open_sections(DwarfHandle *handle, const DwarfSection *sections, size_t count);
