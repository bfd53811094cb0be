/* Opens the files that a recording names, and gives up on a file system that does not answer. */
#pragma once

#include "libsample/image/elf_file.h"
#include "tools/cli/invoker.h"

typedef struct TimedOpener TimedOpener;

/* It opens with the rights of `user`, who must outlive it, or for NULL with ours. */
TimedOpener *timed_opener_new(const Invoker *user);
void timed_opener_free(TimedOpener *opener);

/*
 * A descriptor to read a regular file from, or -1. After one timeout, other paths on that mount
 * fail at once for some minutes. The error is then G_FILE_ERROR_AGAIN.
 */
int timed_opener_open(TimedOpener *opener, const char *path, GError **error);

/* The ELF that the file is, or else that starts at `embedded_offset` in it; or NULL. */
ElfFile *timed_opener_open_elf(TimedOpener *opener, const char *path, uint64_t embedded_offset);

/* Whether the path lies in a mount or directory that has timed out. */
bool timed_opener_is_silent(const TimedOpener *opener, const char *path);
/* The mounts or directories that have not answered, as strings. */
const GPtrArray *timed_opener_silent_places(const TimedOpener *opener);
