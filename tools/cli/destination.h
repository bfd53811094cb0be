/* The file of an -o option. What was there stays until the new content is whole. */
#pragma once

#include "tools/cli/temporary.h"

#include <stdio.h>

typedef struct {
	FILE *out; /* write here */
	char *path;
	Temporary
		*draft; /* becomes `path` at the end; NULL for stdout, a device, a pipe or a link */
} Destination;

/* NULL and "-" are stdout. */
Destination *destination_open(const char *path, GError **error);
bool destination_commit(Destination *destination, GError **error);
void destination_free(Destination *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destination, destination_free)
