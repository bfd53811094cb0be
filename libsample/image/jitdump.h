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
/* Combined with an address by OR, this makes a key that names nothing. */
#define JITDUMP_UNKNOWN_TIME ((uint64_t)0x7fff << JITDUMP_ADDRESS_BITS)

typedef struct Jitdump Jitdump;

/* Owns `fd` from now on, and closes it. */
Jitdump *jitdump_new(int fd);
void jitdump_free(Jitdump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Jitdump, jitdump_free)

/* Reads what is new in the file. */
void jitdump_update(Jitdump *dump);
/* When the last jitdump_update() began. Times are of CLOCK_MONOTONIC, in ns. */
uint64_t jitdump_read_at(const Jitdump *dump);

/* `time` must be before jitdump_read_at(). It does not touch the file. A key fits in 63 bits. */
uint64_t jitdump_key(Jitdump *dump, uint64_t address, uint64_t time);

/*
 * False when the key names no code, or when its samples may belong to two different pieces. The
 * name is valid until the next call.
 */
bool jitdump_find(Jitdump *dump, uint64_t key, Function *function);
/* The same by address alone. It fails unless just one piece of code has ever been there. */
bool jitdump_find_only(Jitdump *dump, uint64_t address, Function *function);

/* Whether it has too many records, so that nothing is found. */
bool jitdump_is_over_limit(const Jitdump *dump);
/* The heap that it takes, in bytes. */
size_t jitdump_memory(const Jitdump *dump);
