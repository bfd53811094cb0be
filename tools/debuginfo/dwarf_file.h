/* The DWARF of one binary, by ELF address. A unit is read when an address first falls in it. */
#pragma once

#include "tools/debuginfo/timed_opener.h"

typedef struct DwarfFile DwarfFile;

/*
 * `shared` is the dwz file, or NULL. Both files must outlive the DwarfFile, and so must `strings`,
 * which keeps all text.
 */
DwarfFile *dwarf_file_open(const ElfFile *file, const ElfFile *shared, TimedOpener *opener,
			   GStringChunk *strings, GError **error);
void dwarf_file_free(DwarfFile *dwarf);

/* Whether some unit is in a .dwo or .dwp file. */
bool dwarf_file_is_split(const DwarfFile *dwarf);
/*
 * Reads split units from `dwp` from now on, which must then outlive `dwarf`. False unless it is a
 * .dwp file with some of this binary's units.
 */
bool dwarf_file_use_dwp(DwarfFile *dwarf, const ElfFile *dwp);

/*
 * Appends the inline chain, innermost first, to an array of SourceFrame. False when the unit's
 * split part is missing: then the line is known, but not what was inlined.
 */
bool dwarf_file_locate(DwarfFile *dwarf, uint64_t address, GArray *frames);
