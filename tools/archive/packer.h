/* Writes an archive: sample files, and then what names the code that they sampled. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/cli/command.h"
#include "tools/debuginfo/debug_info.h"

#include <stdio.h>

typedef struct Packer Packer;

/* All three must outlive it. The caller checks `out` for errors. */
Packer *packer_new(const Command *command, FILE *out, DebugInfo *debug);
void packer_free(Packer *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Packer, packer_free)

/* Takes a freshly opened file as it is. */
bool packer_add_file(Packer *packer, Reader *reader, GError **error);

/* With `binaries`, it warns of each that it cannot find. Gives the number of samples. */
uint64_t packer_finish(Packer *packer, bool binaries);
