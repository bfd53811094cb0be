/* Ways to tell whether an open file is the one that a process mapped. All of them may block. */
#pragma once

#include "daemon/collect/code/file_stamp.h"
#include "daemon/collect/records.h"

/* Whether the kernel would report a mapping of `fd` with the device and inode of `name`. */
bool file_has_name(int fd, const FileStamp *stamp, const FileName *name);

/* What a matching name proves. */
typedef struct {
	/*
	 * No other file has this device and inode. That is not so on btrfs, where all subvolumes
	 * share a device, or on FUSE, which makes inodes up.
	 */
	bool is_unique;
	/* Writing to the file copies it, and earlier mappings keep the old one under that name. */
	bool copies_on_write;
} NameTrust;

NameTrust file_name_trust(int fd, const FileStamp *stamp, const FileName *name);

/*
 * Whether the file holds that build. `untouched` says that its stamp has not changed, which saves
 * hashing its content.
 */
bool file_holds_build(int fd, const ImageInfo *build, bool untouched);

/* Whether a thread has the file's bytes at `address`. Of a long range, some pages are compared. */
bool file_is_in_memory(int fd, uint64_t offset, uint64_t size, const char *procfs, uint32_t tid,
		       uint64_t address);
