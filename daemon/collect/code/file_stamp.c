#include "daemon/collect/code/file_stamp.h"

#include "daemon/collect/clock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

static uint64_t nanoseconds(struct statx_timestamp time)
{
	return (uint64_t)time.tv_sec * SECOND + time.tv_nsec;
}

FileStamp file_stamp_of(int fd)
{
	struct statx status;
	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS | STATX_BTIME,
		  &status) != 0)
		return (FileStamp){ 0 };
	return (FileStamp){
		.device = makedev(status.stx_dev_major, status.stx_dev_minor),
		.inode = status.stx_ino,
		.size = status.stx_size,
		.modified = nanoseconds(status.stx_mtime),
		.changed = nanoseconds(status.stx_ctime),
		.born = status.stx_mask & STATX_BTIME ? nanoseconds(status.stx_btime) : 0,
	};
}

bool file_stamp_same_file(const FileStamp *a, const FileStamp *b)
{
	return a->device == b->device && a->inode == b->inode && a->born == b->born;
}

bool file_stamp_equal(const FileStamp *a, const FileStamp *b)
{
	return file_stamp_same_file(a, b) && a->size == b->size && a->modified == b->modified &&
	       a->changed == b->changed;
}
