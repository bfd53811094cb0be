/* Variables that are released when they go out of scope. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SCOPED(release) __attribute__((cleanup(release)))

static inline void release_memory(void *variable)
{
	free(*(void **)variable);
}

static inline void release_descriptor(const int *descriptor)
{
	if (*descriptor >= 0)
		close(*descriptor);
}

static inline void release_file(FILE **file)
{
	if (*file)
		fclose(*file);
}
