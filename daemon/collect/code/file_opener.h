/* Opens the very file that a process mapped, whatever its path now leads to. It may block. */
#pragma once

#include "daemon/collect/code/file_stamp.h"
#include "daemon/collect/records.h"

enum {
	FILE_USE_ANCESTORS = 3
};

/* A mapping of the file, in a thread that may be gone. */
typedef struct {
	uint32_t pid, tid;
	uint64_t start, end, offset;
	uint32_t ancestors[FILE_USE_ANCESTORS]; /* their pids, the parent first; 0 for none */
	bool has_parents_mounts; /* as far as can be told: it is the first program after a fork */
} FileUse;

/* How a file was reached, the surest way first. */
typedef enum {
	ROUTE_MAPPING, /* through the mapping itself */
	ROUTE_OWN_PATH,
	ROUTE_PARENT, /* by its path, as the parent sees that */
	ROUTE_OTHER,
} FileRoute;

typedef struct {
	int fd; /* to read from, or -1 */
	UnnamedReason failure;
	FileStamp stamp;
	FileRoute route;
} OpenedFile;

/*
 * Opens a regular file whose device and inode match `name`. `known` may be NULL, or the stamp of a
 * file that is known to match, which saves checking again.
 */
OpenedFile file_opener_open(const char *procfs, const FileName *name, const FileUse *use,
			    const FileStamp *known);

/* Opens the same file as `stamp` is of, even if it has been written to since. */
OpenedFile file_opener_reopen(const char *procfs, const char *path, const FileUse *use,
			      const FileStamp *stamp);

/* Whether the mapping is still there, of a file with that base name. It touches no file system. */
bool file_use_lasts(const char *procfs, const char *path, const FileUse *use);

/* Why a file could not be opened, from errno as GLib's G_FILE_ERROR has it. */
UnnamedReason file_opener_reason(int code);
