/*
 * The stubs through which an ELF calls other libraries. Linkers lay them out in many ways, so a
 * stub is decoded to find the GOT slot that it jumps through. The slot's relocation names the
 * target.
 */
#pragma once

#include "libsample/image/symbol_table.h"

typedef struct Plt Plt;

typedef struct {
	Extent extent;
	uint32_t symbol;   /* the target's number in .dynsym, or 0 */
	uint64_t resolver; /* else the address of an indirect function's resolver, or 0 */
} PltStub;

/* `file` must outlive it. */
Plt *plt_new(const ElfFile *file);
void plt_free(Plt *plt);

/* False when `address` lies in no PLT. The lazy binder's own code has no target. */
bool plt_find(Plt *plt, uint64_t address, PltStub *stub);
