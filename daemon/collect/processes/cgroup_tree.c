#include "daemon/collect/processes/cgroup_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_DEPTH = 32
};

typedef struct {
	CgroupVisit *visit;
	void *context;
} Walker;

/* A directory's link count tells whether it has subdirectories, which spares listing most. */
static void walk(const Walker *walker, int parent, const char *name, const char *path,
		 unsigned depth)
{
	struct stat status;
	if (fstatat(parent, name, &status, 0) != 0)
		return;
	bool is_parent = status.st_nlink > 2 && depth < MAX_DEPTH;
	walker->visit(walker->context, path, status.st_ino, is_parent);
	int fd = is_parent ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	DIR *directory = fd >= 0 ? fdopendir(fd) : NULL;
	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		if (entry->d_type != DT_DIR || g_str_equal(entry->d_name, ".") ||
		    g_str_equal(entry->d_name, ".."))
			continue;
		g_autofree char *child = g_strconcat(path[1] ? path : "", "/", entry->d_name, NULL);
		walk(walker, fd, entry->d_name, child, depth + 1);
	}
	if (directory)
		closedir(directory);
	else if (fd >= 0)
		close(fd);
}

void cgroup_tree_walk(int cgroupfs, const char *top, CgroupVisit *visit, void *context)
{
	walk(&(Walker){ visit, context }, cgroupfs, top[1] ? top + 1 : ".", top, 0);
}
