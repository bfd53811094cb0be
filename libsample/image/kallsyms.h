/*
 * The functions that /proc/kallsyms lists for the kernel or a module, packed into one block of
 * bytes that holds only offsets, and so can be kept in a cache.
 */
#pragma once

#include "libsample/image/image_info.h"

#include <glib.h>

/* The symbol that the kernel's offsets count from. It is on one of the first lines. */
#define KERNEL_TEXT_START "_stext"

/* `path` is /proc/kallsyms or a copy of it. 0 when addresses are hidden, or it has no such symbol.
 */
uint64_t kallsyms_address(const char *path, const char *symbol);

/* Those of `module`, or for NULL of the kernel proper, counted from `base`. NULL if there are none.
 */
GBytes *kallsyms_pack(const char *path, const char *module, uint64_t base);

/* These two are for what kallsyms_pack() gave. The offset at which its last function ends. */
uint64_t kallsyms_end(GBytes *packed);
/* A smaller block that gives the same answers for the offsets [start, end). */
GBytes *kallsyms_slice(GBytes *packed, uint64_t start, uint64_t end);

/* The name lies in `packed`, which may be damaged. */
bool kallsyms_find(GBytes *packed, uint64_t offset, Function *function);
