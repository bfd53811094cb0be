/* Opens the very file that a process mapped, whatever its path now leads to. It may block. */
#pragma once

#include "daemon/collect/records.h"

/* A mapping of the file, in a thread that may be gone. */
typedef struct {
	uint32_t tid;
	uint64_t start, end, offset;
} FileUse;

/* A descriptor to read from, or -1. It opens nothing but that file, and only a regular one. */
int file_opener_open(const char *procfs, const FileName *name, const FileUse *use);
