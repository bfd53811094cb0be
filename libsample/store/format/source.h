/* Where the bytes of a sample file lie: in memory, or in a range of a descriptor. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
	GBytes *bytes; /* or NULL */
	int fd;
	uint64_t offset;
	uint64_t size;
	const char *name;
} Source;

/*
 * Gives fewer than `size` bytes where the file ends. It uses pread, as a mapping could raise
 * SIGBUS.
 */
GBytes *source_read(const Source *source, uint64_t offset, uint64_t size, GError **error);
