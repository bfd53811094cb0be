#include "tools/debuginfo/range_list.h"

#include <dwarf.h>

static Cursor from(Cursor cursor, uint64_t offset)
{
	cursor_skip(&cursor, offset);
	return cursor;
}

static void read_pairs(const RangeLists *lists, Cursor list, GArray *ranges)
{
	uint64_t base = lists->base, new_base = lists->address_size == 4 ? UINT32_MAX : UINT64_MAX;
	for (;;) {
		uint64_t start = cursor_unsigned(&list, lists->address_size);
		uint64_t end = cursor_unsigned(&list, lists->address_size);
		if (list.failed || (!start && !end))
			return;
		if (start == new_base)
			base = end;
		else
			g_array_append_vals(ranges, &(Extent){ base + start, base + end }, 1);
	}
}

static uint64_t take_address(const RangeLists *lists, Cursor *list, bool is_index)
{
	if (!is_index)
		return cursor_unsigned(list, lists->address_size);
	Cursor entry = from(lists->addresses, cursor_uleb128(list) * lists->address_size);
	uint64_t address = cursor_unsigned(&entry, lists->address_size);
	if (entry.failed)
		cursor_fail(list);
	return address;
}

static void read_entries(const RangeLists *lists, Cursor list, GArray *ranges)
{
	for (uint64_t base = lists->base;;) {
		Extent range;
		uint8_t kind = cursor_u8(&list);
		switch (kind) {
		case DW_RLE_base_addressx:
		case DW_RLE_base_address:
			base = take_address(lists, &list, kind == DW_RLE_base_addressx);
			continue;
		case DW_RLE_startx_endx:
		case DW_RLE_start_end:
			range.start = take_address(lists, &list, kind == DW_RLE_startx_endx);
			range.end = take_address(lists, &list, kind == DW_RLE_startx_endx);
			break;
		case DW_RLE_startx_length:
		case DW_RLE_start_length:
			range.start = take_address(lists, &list, kind == DW_RLE_startx_length);
			range.end = range.start + cursor_uleb128(&list);
			break;
		case DW_RLE_offset_pair:
			range.start = base + cursor_uleb128(&list);
			range.end = base + cursor_uleb128(&list);
			break;
		default:
			return;
		}
		if (!list.failed)
			g_array_append_val(ranges, range);
	}
}

/* The offsets of the lists follow a header, and count from its end. */
static Cursor list_by_index(const RangeLists *lists, uint64_t index)
{
	Cursor offsets = from(lists->lists, lists->offset_size == 8 ? 20 : 12);
	Cursor entry = from(offsets, index * lists->offset_size);
	uint64_t offset = cursor_unsigned(&entry, lists->offset_size);
	return entry.failed ? entry : from(offsets, offset);
}

void range_lists_read(const RangeLists *lists, unsigned form, Cursor value, GArray *ranges)
{
	Cursor list = form == DW_FORM_rnglistx
			      ? list_by_index(lists, cursor_uleb128(&value))
			      : from(lists->lists, cursor_unsigned(&value, lists->offset_size));
	if (value.failed)
		return;
	if (lists->version < 5)
		read_pairs(lists, list, ranges);
	else
		read_entries(lists, list, ranges);
}
