/* Bytes to read by offset: part of a file, or memory. A plain value that owns neither. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	int fd; /* -1 for memory */
	const uint8_t *memory;
	uint64_t start; /* where offset 0 lies */
	uint64_t size;
} ByteSource;

/* Reads up to `size` bytes, and returns how many it got. */
size_t byte_source_read(const ByteSource *source, uint64_t offset, void *buffer, size_t size);

/* The whole range, to be freed, with a NUL after it. NULL when it is not all there. */
void *byte_source_copy(const ByteSource *source, uint64_t offset, uint64_t size);
