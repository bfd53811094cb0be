/* The memory of another process, which is untrusted. A read may block. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
	/* Reads all of the bytes, or returns false. */
	bool (*read)(void *context, void *buffer, size_t size, uint64_t address);
	void *context;
} RemoteMemory;

static inline bool remote_read(const RemoteMemory *memory, void *buffer, size_t size,
			       uint64_t address)
{
	return memory->read(memory->context, buffer, size, address);
}

/* 0 if it cannot be read. */
static inline uint64_t remote_word(const RemoteMemory *memory, uint64_t address)
{
	uint64_t word;
	return remote_read(memory, &word, sizeof word, address) ? word : 0;
}
