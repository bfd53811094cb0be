/* The source lines and file names of one unit. They last as long as its Dwarf. */
#pragma once

#include <elfutils/libdw.h>

/* Empty when the unit has none. */
typedef struct {
	Dwarf_Files *files;
	Dwarf_Lines *lines;
	size_t count;
} LineTable;

LineTable line_table_of(Dwarf_Die *root);

/* NULL where no line holds the address. */
Dwarf_Line *line_table_find(const LineTable *table, Dwarf_Addr address);
