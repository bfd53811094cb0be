/* The table of functions that the runtime of Go 1.18 and later needs, so that strip leaves it. */
#pragma once

#include "libsample/image/symbol_table.h"

/* Searches the file in place, and keeps nothing. */
bool go_table_find(const ElfFile *file, uint64_t address, Extent *extent, GString *name);
