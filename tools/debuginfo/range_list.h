/* Reads the address ranges of a DIE in a split unit, which need data from the unit's skeleton. */
#pragma once

#include "libsample/image/cursor.h"
#include "libsample/image/symbol_table.h"

typedef struct {
	uint16_t version;
	uint8_t address_size, offset_size;
	uint64_t base;	  /* the skeleton's lowest address */
	Cursor addresses; /* .debug_addr, from the unit's first */
	Cursor lists; /* the unit's part of .debug_rnglists.dwo, or before DWARF 5 .debug_ranges */
} RangeLists;

/*
 * Appends to an array of Extent. `value` points at the value of a DW_AT_ranges of the given form.
 */
void range_lists_read(const RangeLists *lists, unsigned form, Cursor value, GArray *ranges);
