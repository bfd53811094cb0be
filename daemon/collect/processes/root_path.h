/* Paths as another process sees them: under its root, which symbolic links never lead out of. */
#pragma once

#include <stdint.h>

/* An O_PATH descriptor, or -1 with errno set. It may block. */
int root_path_open(const char *procfs, uint32_t id, const char *path);
