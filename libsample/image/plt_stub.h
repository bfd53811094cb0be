/* Decodes one stub of a PLT, from any linker, to find the GOT slot that it jumps through. */
#pragma once

#include "libsample/image/byte_source.h"
#include "libsample/image/symbol_table.h"

enum {
	PLT_STUB_X86_SIZE = 16,
	PLT_STUB_MAX_SIZE = 24,
};

/* Code that may hold stubs. On x86 they lie at multiples of their size from its start. */
typedef struct {
	ByteSource bytes;
	uint64_t address;
	uint16_t machine;
	size_t word;
	uint64_t got, got_plt; /* what 32-bit x86 may keep in %ebx; 0 when unknown */
} StubCode;

/* The slot of the stub that holds `address`, or 0. It sets `extent` in either case. */
uint64_t plt_stub_slot(const StubCode *code, uint64_t address, Extent *extent);
