/* The file that an -o option names. Its old content stays until the new content is complete. */
#pragma once

#include "tools/cli/temporary.h"

#include <stdio.h>

typedef struct {
	FILE *out; /* write here */
	char *path;
	/* Becomes `path` at the end. NULL for stdout, a device, a pipe or a link. */
	Temporary *draft;
} Destination;

/* A `path` of NULL or "-" means stdout. */
Destination *destination_open(const char *path, GError **error);
/* Flushes, and moves the draft into place. Freeing without this discards the draft. */
bool destination_commit(Destination *destination, GError **error);
void destination_free(Destination *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destination, destination_free)
