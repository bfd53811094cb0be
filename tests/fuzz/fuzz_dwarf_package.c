/* The parts of a .dwp file that libdw does not read for us: its index, and lists of ranges. */
#include "tests/fuzz/fuzz.h"
#include "tools/debuginfo/dwp_index.h"
#include "tools/debuginfo/range_list.h"

#include <dwarf.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Cursor input = cursor_over(data, size);
	uint64_t id = cursor_u64(&input);
	UnitParts parts;
	dwp_index_find(input, id, &parts);

	RangeLists lists = { .version = id & 1 ? 5 : 4,
			     .address_size = id & 2 ? 8 : 4,
			     .offset_size = id & 4 ? 8 : 4,
			     .base = id,
			     .addresses = input,
			     .lists = input };
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Extent));
	range_lists_read(&lists, id & 8 ? DW_FORM_rnglistx : DW_FORM_sec_offset, input, ranges);
	g_assert_cmpuint(ranges->len, <=, size);
	return 0;
}
