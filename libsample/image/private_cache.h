/* Files that only speed things up, which their owner alone can read or replace. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What was stored under that name with the same `key`, mapped and aligned to 8 bytes; else NULL. */
GBytes *private_cache_load(const char *directory, const char *name, const char *key);

/* Stores nothing when it cannot, or when the directory is another user's, as under `sudo -E`. */
void private_cache_store(const char *directory, const char *name, const char *key, GBytes *bytes);

/* Makes the directory. False when it cannot, or when that would be in another user's. */
bool private_cache_prepare(const char *directory);

/* Removes the files that were changed longest ago, until the rest fit in `size` bytes. */
void private_cache_trim(const char *directory, uint64_t size);
