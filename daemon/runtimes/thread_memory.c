#include "daemon/runtimes/thread_memory.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
	BLOCK_SIZE = 2048, /* no page is smaller, so a block can be read whole or not at all */
	BLOCK_BITS = 7,
	BLOCK_COUNT = 1 << BLOCK_BITS,
};

typedef struct {
	uint64_t address;
	uint64_t generation; /* stale unless it equals the ThreadMemory's */
} Block;

struct ThreadMemory {
	uint32_t tid;
	uint64_t generation;
	Block blocks[BLOCK_COUNT];
	uint8_t bytes[BLOCK_COUNT][BLOCK_SIZE];
};

ThreadMemory *thread_memory_new(void)
{
	return g_new0(ThreadMemory, 1);
}

void thread_memory_free(ThreadMemory *memory)
{
	g_free(memory);
}

static bool read_directly(uint32_t tid, void *buffer, size_t size, uint64_t address)
{
	struct iovec local = { buffer, size }, remote = { (void *)(uintptr_t)address, size };
	return process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static const uint8_t *block_at(ThreadMemory *memory, uint64_t address)
{
	size_t slot = address * 0x9e3779b97f4a7c15 >> (64 - BLOCK_BITS);
	Block *block = &memory->blocks[slot];
	if (block->address != address || block->generation != memory->generation) {
		bool read = read_directly(memory->tid, memory->bytes[slot], BLOCK_SIZE, address);
		*block = (Block){ address, read ? memory->generation : 0 };
	}
	return block->generation ? memory->bytes[slot] : NULL;
}

static bool read_by_blocks(void *memory, void *buffer, size_t size, uint64_t address)
{
	for (size_t done = 0; done < size;) {
		size_t offset = (address + done) % BLOCK_SIZE;
		size_t part = MIN(size - done, BLOCK_SIZE - offset);
		const uint8_t *block = block_at(memory, address + done - offset);
		if (!block)
			return false;
		memcpy((char *)buffer + done, block + offset, part);
		done += part;
	}
	return true;
}

RemoteMemory thread_memory_of(ThreadMemory *memory, uint32_t tid)
{
	memory->tid = tid;
	memory->generation++;
	return (RemoteMemory){ read_by_blocks, memory };
}

/*
 * No system call gives another thread's thread pointer, but glibc keeps the robust futex list in
 * the structure that it points to.
 */
bool thread_memory_open(ThreadMemory *memory, uint32_t tid, TraceRequest *request)
{
	void *list;
	size_t size;
	if (syscall(SYS_get_robust_list, tid, &list, &size) != 0)
		return false;
	request->tid = tid;
	request->thread_pointer = (uintptr_t)list;
	request->memory = thread_memory_of(memory, tid);
	errno = ENOTSUP;
	return list != NULL;
}

void thread_memory_touch(uint32_t tid, uint64_t address)
{
	/* What was wanted there may reach into the next pages. */
	g_autofree void *bytes = g_malloc(16 << 10);
	read_directly(tid, bytes, 16 << 10, address);
}
