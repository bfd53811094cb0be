/* Structs that start with their own size, which is smaller for callers built with older headers. */
#pragma once

#include <string.h>

/* Copies what the caller's struct has, and zeroes the rest. `given` may be NULL. */
static inline void sized_read(void *ours, size_t size, const void *given)
{
	size_t given_size = given ? *(const size_t *)given : 0;
	memset(ours, 0, size);
	if (given_size)
		memcpy(ours, given, given_size < size ? given_size : size);
}

/* Fills in as much as the caller's struct has room for. */
static inline void sized_write(void *given, const void *ours, size_t size)
{
	size_t given_size = *(const size_t *)given;
	memcpy(given, ours, given_size < size ? given_size : size);
	*(size_t *)given = given_size;
}
