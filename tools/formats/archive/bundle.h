/* Writes an archive: sample files, and then what names the code that they sampled. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/cli/command.h"
#include "tools/debuginfo/debug_info.h"

#include <stdio.h>

typedef struct Bundle Bundle;

/* All three must outlive it. The caller checks `out` for errors. */
Bundle *bundle_new(const Command *command, FILE *out, DebugInfo *debug);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

/* Takes a freshly opened file as it is. */
bool bundle_add_file(Bundle *bundle, Reader *reader, GError **error);

/* With `binaries`, it warns of each that it cannot find. Gives the number of samples. */
uint64_t bundle_finish(Bundle *bundle, bool binaries);
