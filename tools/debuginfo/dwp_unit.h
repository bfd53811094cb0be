/*
 * A split unit in a .dwp file. libdw reads those only since 0.191, and only beside the binary, so
 * it is shown the unit's part of each section as if they were a .dwo file.
 */
#pragma once

#include "tools/debuginfo/dwarf_handle.h"

typedef struct DwpUnit DwpUnit;

/* Whether the .dwp file lists the unit of that skeleton. */
bool dwp_unit_exists(const DwarfHandle *dwp, Dwarf_Die *skeleton);

/* NULL when it is not there, or is damaged. Both handles must outlive it. */
DwpUnit *dwp_unit_open(const DwarfHandle *dwp, const DwarfHandle *binary, Dwarf_Die *skeleton,
		       Dwarf_Die *root);
void dwp_unit_free(DwpUnit *unit);

/*
 * Appends the ranges of one of the unit's DIEs to an array of Extent. False when the DIE has no
 * DW_AT_ranges, and then libdw can answer.
 */
bool dwp_unit_ranges(const DwpUnit *unit, Dwarf_Die *die, GArray *ranges);
