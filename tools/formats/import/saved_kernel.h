/* The kernel of another profiler's recording, named from /proc/kallsyms or a copy of it. */
#pragma once

#include "libsample/store/sample.h"

/* If `kallsyms` is NULL, the image has no names. The file is read when a name is first needed. */
Image *saved_kernel_image(const Identity *identity, const char *kallsyms);

/* Fails when the file cannot be read, or shows no addresses. */
bool saved_kernel_check(const char *kallsyms, GError **error);
