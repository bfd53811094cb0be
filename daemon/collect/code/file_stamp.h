/* Identifies an open file, and tells whether it has changed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Times are ns since the epoch. */
typedef struct {
	dev_t device; /* as stat() has it, so each btrfs subvolume has its own */
	uint64_t inode;
	uint64_t size;
	uint64_t modified, changed;
	uint64_t born; /* 0 where the file system does not say */
} FileStamp;

/* All zero if it fails. It asks no file server. */
FileStamp file_stamp_of(int fd);

bool file_stamp_equal(const FileStamp *a, const FileStamp *b);
/* Whether they are of one file, which may have been written to in between. */
bool file_stamp_same_file(const FileStamp *a, const FileStamp *b);
