/* Opens files that others name, without waking a device or waiting on a FIFO. */
#pragma once

#include <glib.h>

/* A descriptor to read from, or -1. `directory` is as for openat(); `flags` may be O_NOFOLLOW. */
int regular_file_open(int directory, const char *path, int flags, GError **error);
/* Likewise from an O_PATH descriptor. `path` is only a label. */
int regular_file_reopen(int handle, const char *path, GError **error);
