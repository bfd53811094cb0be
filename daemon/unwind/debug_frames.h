/* The .debug_frame of a binary that was stripped of it, from its separate debug file. */
#pragma once

#include "libsample/image/elf_file.h"

/* A readable descriptor of the regular file at an absolute path in the binary's root, or -1. */
typedef int OpenInRoot(void *context, const char *path);

enum {
	DEBUG_FRAMES_MAX_SIZE = 8 << 20
};

/*
 * Looks by build-id and by debuglink, where gdb does, for a file of the same build. `path` is the
 * binary's own path, in the root that `open_in_root` uses. It may block, and leaves no file open.
 * NULL when there is none.
 */
GBytes *debug_frames_read(const ElfFile *file, const char *path, OpenInRoot *open_in_root,
			  void *context);
