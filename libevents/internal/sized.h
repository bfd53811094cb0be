/* Structs that start with their own size, which differs for callers built with other headers. */
#pragma once

#include "libevents/internal/failure.h"

#include <string.h>

/* Copies what the caller's struct has, and zeroes the rest. `given` may be NULL. */
static inline bool sized_read(void *ours, size_t size, const void *given, TallyError *error)
{
	size_t given_size = given ? *(const size_t *)given : 0;
	memset(ours, 0, size);
	if (given_size)
		memcpy(ours, given, given_size < size ? given_size : size);
	*(size_t *)ours = size;
	if (given && given_size < sizeof given_size)
		return fail_invalid(error, "the options do not say their size");
	for (size_t i = size; i < given_size; i++)
		if (((const char *)given)[i])
			return fail_invalid(error, "an option is newer than this libtally-events");
	return true;
}

/* Fills in as much as the caller's struct has room for, with zeros for what we do not know. */
static inline void sized_write(void *given, const void *ours, size_t size)
{
	size_t given_size = *(const size_t *)given;
	memcpy(given, ours, given_size < size ? given_size : size);
	if (given_size > size)
		memset((char *)given + size, 0, given_size - size);
	*(size_t *)given = given_size;
}
