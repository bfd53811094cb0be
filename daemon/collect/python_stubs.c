#include "daemon/collect/python_stubs.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

enum {
	ARENA_SIZE = 64 << 10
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

bool python_stubs_may_be_in(const Process *process, const MapRecord *map)
{
	return process->executable && strstr(process->executable, "/python") && !map->file.inode &&
	       (map->end - map->start) % ARENA_SIZE == 0;
}

bool python_stubs_are_in(const char *procfs, const FileUse *arena)
{
	g_autofree char *path = g_strdup_printf("%s/%u/mem", procfs, arena->tid);
	int memory = open(path, O_RDONLY | O_CLOEXEC);
	if (memory < 0)
		return false;
	/* The kernel joins neighbouring arenas, and might join one to another JIT's code. */
	bool found = starts_with_stub(memory, arena->start) &&
		     starts_with_stub(memory, arena->end - ARENA_SIZE);
	close(memory);
	return found;
}
