/*
 * The functions that /proc/kallsyms lists for the kernel or a module, packed into one block of
 * bytes that holds only offsets, and that can be searched as it lies in a file.
 */
#pragma once

#include "libsample/image/image_info.h"

#include <glib.h>

/* The address of _stext, which takes only the first lines. 0 when addresses are hidden. */
uint64_t kallsyms_text_start(const char *procfs);

/* Those of `module`, or for NULL of the kernel proper, counted from `base`. NULL if there are none.
 */
GBytes *kallsyms_pack(const char *procfs, const char *module, uint64_t base);

/* The name lies in `packed`, which may be damaged. */
bool kallsyms_find(GBytes *packed, uint64_t offset, Function *function);
