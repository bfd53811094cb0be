/* Rules for the code that lies between a file's entries of CFI. */
#pragma once

#include "daemon/unwind/page_builder.h"
#include "libsample/image/symbol_table.h"
#include "libsample/image/unwind_entries.h"

/* The part of one segment that lies in a page. */
typedef struct {
	PageBuilder *builder;
	const Segment *segment;
	Extent extent;
	uint32_t page_offset; /* where `extent` starts in the page */
} PagePart;

/* Paints as much of the ELF addresses [start, end) as lies in the part. */
void page_part_paint(const PagePart *part, uint64_t start, uint64_t end, const Rule *rule);

/*
 * Paints rules for the code that has no CFI. `covered` has the Extents of the entries that overlap
 * the part or start just after it; this adds to it and sorts it. It also flags the byte before each
 * function, unless a call may end there.
 */
void gaps_paint(const ElfFile *file, const UnwindEntries *entries, const PagePart *part,
		GArray *covered);
