/*
 * A split unit in a .dwp file. libdw reads those only since 0.191, and only beside the binary, so
 * it is shown the unit's part of each section as if they were a .dwo file.
 */
#pragma once

#include "tools/debuginfo/dwarf_handle.h"

typedef struct PackedUnit PackedUnit;

/* Whether the package lists the unit of that skeleton. */
bool packed_unit_exists(const DwarfHandle *package, Dwarf_Die *skeleton);

/* NULL when it is not there, or is damaged. Both handles must outlive it. */
PackedUnit *packed_unit_open(const DwarfHandle *package, const DwarfHandle *binary,
			     Dwarf_Die *skeleton, Dwarf_Die *root);
void packed_unit_free(PackedUnit *unit);

/*
 * Appends the ranges of one of its DIEs to an array of Extent. False when that has no list of
 * them, and then libdw can answer.
 */
bool packed_unit_ranges(const PackedUnit *unit, Dwarf_Die *die, GArray *ranges);
