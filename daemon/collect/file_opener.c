#include "daemon/collect/file_opener.h"

#include "daemon/collect/proc_files.h"
#include "libsample/image/regular_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * On btrfs and overlayfs, stat() gives another device than mappings show. Mapping the file
 * ourselves tells what the kernel calls it there. Nothing is read through the mapping.
 */
static bool maps_as(int fd, const FileName *name)
{
	void *address = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (address == MAP_FAILED)
		return false;
	g_autofree char *maps = proc_file_read("/proc", getpid(), "maps");
	munmap(address, 1);

	MapRecord map;
	for (char *rest = maps; proc_maps_next(&rest, &map);)
		if (map.start <= (uintptr_t)address && (uintptr_t)address < map.end)
			return map.file.device == name->device && map.file.inode == name->inode;
	return false;
}

static int open_if_same(const char *path, const FileName *name)
{
	int fd = regular_file_open(AT_FDCWD, path, 0, NULL);
	if (fd < 0)
		return -1;
	struct stat status;
	if (fstat(fd, &status) == 0 &&
	    ((status.st_dev == name->device && status.st_ino == name->inode) || maps_as(fd, name)))
		return fd;
	close(fd);
	return -1;
}

int file_opener_open(const char *procfs, const FileName *name, const FileUse *use)
{
	g_autofree char *process = g_strdup_printf("%s/%" PRIu32, procfs, use->tid);
	char *paths[] = {
		/* Exact, even for a deleted file, but it takes a capability. */
		g_strdup_printf("%s/map_files/%" PRIx64 "-%" PRIx64, process, use->start, use->end),
		g_strconcat(process, "/root", name->path, NULL),
		g_strconcat(process, "/exe", NULL),
		g_strdup(name->path),
	};
	int fd = -1;
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		if (fd < 0)
			fd = open_if_same(paths[i], name);
		g_free(paths[i]);
	}
	return fd;
}
