/* The table of functions of Go 1.18 and later. Go's runtime needs it, so strip leaves it in. */
#pragma once

#include "libsample/image/symbol_table.h"

/* Go's runtime.pcHeader, with file offsets. The table itself is searched in the file. */
typedef struct {
	uint64_t count; /* 0 when there is no table */
	uint64_t text;	/* the address that entries count from */
	uint64_t names;
	uint64_t functions; /* count + 1 pairs of an entry and the offset of its record from here */
} GoTable;

GoTable go_table_of(const ElfFile *file);

bool go_table_find(const GoTable *table, const ElfFile *file, uint64_t address, Extent *extent,
		   GString *name);
