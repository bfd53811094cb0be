/*
 * A child process that opens files for us. A thread that waits for a FUSE server cannot be killed
 * and keeps its whole process from ending, so the waiting is left to another process.
 */
#pragma once

#include "tools/cli/invoker.h"

/* All zero is a helper that has not started. */
typedef struct {
	pid_t pid;
	int socket;
	const Invoker *user; /* whose rights it has; NULL for ours */
} FileHelper;

/*
 * A descriptor to read a regular file from, or -1 and errno. A file on a FUSE or network mount is
 * copied to memory. ETIME means that the file system was silent for `seconds`, and EINVAL that the
 * file is not regular.
 */
int file_helper_open(FileHelper *helper, const char *path, int seconds);

void file_helper_stop(FileHelper *helper);
