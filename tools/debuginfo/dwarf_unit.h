/* One compilation unit: its lines, its functions and what was inlined into them. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

typedef struct DwarfUnit DwarfUnit;

/* Linkers keep the debug info of code that they discard, and move it to one of these addresses. */
static inline bool dwarf_is_discarded(uint64_t start)
{
	return start <= 1;
}

/* Below `discarded_end`, lines of discarded code are mixed with the real ones, so none is given. */
DwarfUnit *dwarf_unit_new(Dwarf_CU *id, uint64_t discarded_end, GStringChunk *strings);
void dwarf_unit_free(DwarfUnit *unit);

/* As dwarf_file_locate(). */
bool dwarf_unit_locate(DwarfUnit *unit, uint64_t address, GArray *frames);
