/*
 * With -X perf, CPython calls each function through a stub of its own, so that it shows in stacks.
 * On x86-64 the stubs have neither CFI nor a frame pointer, but all are copies of one.
 */
#include "daemon/runtimes/python/python.h"

#include <unistd.h>

enum {
	STUB_ARENA_SIZE = 64 << 10
};

static bool starts_with_stub(int memory, uint64_t address)
{
	/* sub $8, %rsp; call *%rcx; add $8, %rsp; ret. An endbr64 may come first. */
	static const uint8_t stub[] = { 0x48, 0x83, 0xec, 0x08, 0xff, 0xd1,
					0x48, 0x83, 0xc4, 0x08, 0xc3 };
	uint8_t code[4 + sizeof stub];
	return pread(memory, code, sizeof code, (off_t)address) == sizeof code &&
	       memmem(code, sizeof code, stub, sizeof stub);
}

static bool may_be_in(const char *executable, uint64_t size)
{
	return strstr(executable, "/python") && size % STUB_ARENA_SIZE == 0;
}

/* The kernel joins neighbouring arenas, and might join one to another JIT's code. */
static bool are_in(int memory, uint64_t start, uint64_t end)
{
	return starts_with_stub(memory, start) && starts_with_stub(memory, end - STUB_ARENA_SIZE);
}

const RuntimeStubs python_stubs = { may_be_in, are_in };
