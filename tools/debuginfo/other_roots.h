/*
 * The root directories of running containers, in which a recorded binary may still be. Anyone can
 * copy a build-id, so containers that another user could have made without privilege are left out.
 */
#pragma once

#include "tools/debuginfo/timed_opener.h"

/* Starts zeroed. The roots are listed when they are first needed. */
typedef struct {
	GPtrArray *roots; /* one /proc/PID/root for each view of the files that is not ours */
	int64_t listed_at;
} OtherRoots;

void other_roots_clear(OtherRoots *others);

/* The file at the image's path in one of them, with its identity, size and time; or NULL. */
ElfFile *other_roots_open(OtherRoots *others, TimedOpener *opener, const ImageInfo *image);

/* The root that `path` starts with, to be freed, or NULL. */
char *other_root_of(const char *path);
