#include "tools/debuginfo/line_table.h"

#include <dwarf.h>

LineTable line_table_of(Dwarf_Die *root)
{
	LineTable table = { 0 };
	uint8_t type = 0;
	dwarf_cu_info(root->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	if (type != DW_UT_split_compile) {
		dwarf_getsrcfiles(root, &table.files, NULL);
		dwarf_getsrclines(root, &table.lines, &table.count);
		return table;
	}
	/*
	 * libdw mistakes a DWARF 4 skeleton that has children for a split unit, and gives it no
	 * lines. So read them by their offset.
	 */
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	Dwarf_Off next;
	Dwarf_CU *unit = NULL;
	size_t file_count;
	if (dwarf_formudata(dwarf_attr(root, DW_AT_stmt_list, &attribute), &offset) != 0 ||
	    dwarf_next_lines(dwarf_cu_getdwarf(root->cu), offset, &next, &unit, &table.files,
			     &file_count, &table.lines, &table.count) != 0)
		return (LineTable){ 0 };
	return table;
}

Dwarf_Line *line_table_find(const LineTable *table, Dwarf_Addr address)
{
	size_t low = 0, high = table->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		Dwarf_Addr start = 0;
		dwarf_lineaddr(dwarf_onesrcline(table->lines, middle), &start);
		if (start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	Dwarf_Line *line = low ? dwarf_onesrcline(table->lines, low - 1) : NULL;
	bool is_past_end = true;
	dwarf_lineendsequence(line, &is_past_end);
	return is_past_end ? NULL : line;
}
