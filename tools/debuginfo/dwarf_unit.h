/* One compilation unit: its lines, its functions and what was inlined into them. */
#pragma once

#include "tools/debuginfo/dwarf_handle.h"
#include "tools/debuginfo/skeleton.h"

typedef struct DwarfUnit DwarfUnit;

/* What the units of one binary share. It must outlive them. */
typedef struct {
	DwarfHandle main;
	DwarfHandle dwp; /* closed when there is no .dwp file */
	TimedOpener *opener;
	GStringChunk *strings;
} UnitSources;

/* Linkers keep the debug info of code that they discard, and move it to one of these addresses. */
static inline bool dwarf_is_discarded(uint64_t start)
{
	return start <= 1;
}

/* Below `discarded_end`, lines of discarded code are mixed with the real ones, so none is given. */
DwarfUnit *dwarf_unit_new(Dwarf_CU *id, uint64_t discarded_end, const UnitSources *sources);
void dwarf_unit_free(DwarfUnit *unit);

/* As dwarf_file_locate(). */
bool dwarf_unit_locate(DwarfUnit *unit, uint64_t address, GArray *frames);
