/* A directory of cached files, which nobody but their owner can change. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The path of this user's cache directory, to be freed. It may not exist yet. */
char *private_cache_directory(void);

/*
 * Makes the directory, whose path is absolute. False when it cannot, or when another user could
 * change it or the way to it, as under `sudo -E`. Nothing in it may be touched then.
 */
bool private_cache_prepare(const char *directory);

/*
 * Removes the files that were changed longest ago, until the rest fit in `size` bytes. Each counts
 * as the next multiple of `step`, so it may grow that far without another trimming.
 */
void private_cache_trim(const char *directory, uint64_t size, uint64_t step);
