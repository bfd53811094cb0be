/*
 * A jitdump, which says when each piece of code was put where, read while a runtime writes it.
 *
 * An address and a time become a key: the address, with bits above it that tell which of the pieces
 * there is meant. A key can be made before the runtime has flushed the record that will name it.
 */
#pragma once

#include "libsample/image/image_info.h"

#include <glib.h>

#define JITDUMP_ADDRESS_BITS 48
#define JITDUMP_ADDRESS_MASK (((uint64_t)1 << JITDUMP_ADDRESS_BITS) - 1)

typedef struct Jitdump Jitdump;

/* Takes `fd`. */
Jitdump *jitdump_new(int fd);
void jitdump_free(Jitdump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Jitdump, jitdump_free)

/* `time` is of CLOCK_MONOTONIC, in ns. A key fits in 63 bits. */
uint64_t jitdump_key(Jitdump *dump, uint64_t address, uint64_t time);

/* False too when the key's samples may be of two pieces. The name is valid until the next call. */
bool jitdump_find(Jitdump *dump, uint64_t key, Function *function);
