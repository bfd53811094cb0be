#include "tools/debuginfo/dwp_index.h"

#include <glib.h>

enum {
	GNU_VERSION = 2,
	STANDARD_VERSION = 5,
	MAX_COLUMNS = 16,
	MAX_PROBES = 1024,
};

/* The ids of sections (DW_SECT_*). In GNU's version, 8 stands for another section. */
enum {
	INFO = 1,
	ABBREVIATIONS = 3,
	STRING_OFFSETS = 6,
	RANGE_LISTS = 8,
};

static uint64_t entry_at(Cursor table, uint64_t number, size_t size)
{
	cursor_skip(&table, number * size);
	return cursor_unsigned(&table, size);
}

/* Rows count from 1. The table has a power of two of slots, and is hashed twice. */
static uint32_t find_row(Cursor ids, Cursor rows, uint32_t slots, uint64_t id)
{
	uint32_t mask = slots - 1, slot = id & mask, step = ((id >> 32) & mask) | 1;
	for (size_t i = 0; i < MIN(slots, MAX_PROBES); i++, slot = (slot + step) & mask) {
		uint32_t row = entry_at(rows, slot, 4);
		if (row == 0 || entry_at(ids, slot, 8) == id)
			return row;
	}
	return 0;
}

bool dwp_index_find(Cursor index, uint64_t id, UnitParts *parts)
{
	uint32_t version = cursor_u32(&index);
	uint64_t columns = cursor_u32(&index);
	uint64_t units = cursor_u32(&index);
	uint64_t slots = cursor_u32(&index);
	if ((version != GNU_VERSION && version != STANDARD_VERSION) || columns > MAX_COLUMNS)
		return false;
	Cursor ids = cursor_take(&index, 8 * slots);
	Cursor rows = cursor_take(&index, 4 * slots);
	Cursor kinds = cursor_take(&index, 4 * columns);
	Cursor offsets = cursor_take(&index, 4 * columns * units);
	Cursor sizes = cursor_take(&index, 4 * columns * units);
	uint32_t row = index.failed ? 0 : find_row(ids, rows, slots, id);
	if (row == 0 || row > units)
		return false;

	*parts = (UnitParts){ 0 };
	for (uint64_t cell = (row - 1) * columns; cursor_left(&kinds); cell++) {
		UnitPart part = { entry_at(offsets, cell, 4), entry_at(sizes, cell, 4) };
		uint32_t kind = cursor_u32(&kinds);
		if (kind == INFO)
			parts->info = part;
		else if (kind == ABBREVIATIONS)
			parts->abbreviations = part;
		else if (kind == STRING_OFFSETS)
			parts->string_offsets = part;
		else if (kind == RANGE_LISTS && version == STANDARD_VERSION)
			parts->range_lists = part;
	}
	return true;
}
