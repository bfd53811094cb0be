/*
 * The functions that /proc/kallsyms lists for the kernel or a module, packed into one block of
 * bytes that holds only offsets, and so can be kept in a cache.
 */
#pragma once

#include "libsample/image/image_info.h"

#include <glib.h>

/* The symbol that the kernel's offsets count from. It is on one of the first lines. */
#define KERNEL_TEXT_START "_stext"

/*
 * The address of a symbol, or 0 when it is missing or addresses are hidden. `path` is
 * /proc/kallsyms or a copy of it.
 */
uint64_t kallsyms_address(const char *path, const char *symbol);

/*
 * Packs the functions of `module`, or of the kernel proper if that is NULL, with offsets from
 * `base`. NULL if there are none.
 */
GBytes *kallsyms_pack(const char *path, const char *module, uint64_t base);

/*
 * The offset at which the last function ends. This and kallsyms_slice() check nothing, so give them
 * only the result of kallsyms_pack().
 */
uint64_t kallsyms_end(GBytes *packed);
/* A smaller block that gives the same answers for the offsets [start, end). */
GBytes *kallsyms_slice(GBytes *packed, uint64_t start, uint64_t end);

/* The function's name points into `packed`. That block is checked, so it may come from a cache. */
bool kallsyms_find(GBytes *packed, uint64_t offset, Function *function);
