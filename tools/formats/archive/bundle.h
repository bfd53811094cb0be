/* Writes an archive: sample files, and then what names the code that they sampled. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/cli/command.h"
#include "tools/debuginfo/debug_info.h"

#include <stdio.h>

typedef struct Bundle Bundle;

typedef struct {
	uint64_t samples, waits;
} BundleCounts;

/* All three arguments must outlive the bundle. The caller checks `out` for errors. */
Bundle *bundle_new(const Command *command, FILE *out, DebugInfo *debug);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

/* Copies a sample file into the archive unchanged. `reader` must be freshly opened. */
bool bundle_add_file(Bundle *bundle, Reader *reader, GError **error);

/*
 * Writes the names and the archive's end. With `binaries` it adds those too, and warns of each that
 * it cannot find.
 */
BundleCounts bundle_finish(Bundle *bundle, bool binaries);
