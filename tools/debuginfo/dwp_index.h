/* The .debug_cu_index of a .dwp file: where each unit has its part of the other sections. */
#pragma once

#include "libsample/image/cursor.h"

typedef struct {
	uint32_t offset, size;
} UnitPart;

/* A part that the unit lacks is empty. */
typedef struct {
	UnitPart info, abbreviations, string_offsets, range_lists;
} UnitParts;

/* Reads both the index of DWARF 5 and GNU's for DWARF 4. False when it has no unit of that id. */
bool dwp_index_find(Cursor index, uint64_t id, UnitParts *parts);
