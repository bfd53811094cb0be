#include "daemon/record/cgroup_watch.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

/* A cgroup's inode number is never given to another. It is 0 for one that is missing. */
typedef struct {
	ino_t sampled, present;
} Watched;

struct CgroupWatch {
	const GPtrArray *directories;
	Watched *watched;
	int inotify;
};

CgroupWatch *cgroup_watch_new(const GPtrArray *directories)
{
	CgroupWatch *watch = g_new(CgroupWatch, 1);
	*watch = (CgroupWatch){ directories, g_new0(Watched, directories->len),
				directories->len ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1 };
	cgroup_watch_update(watch);
	for (size_t i = 0; i < directories->len; i++)
		cgroup_watch_accept(watch, i);
	return watch;
}

void cgroup_watch_free(CgroupWatch *watch)
{
	if (watch->inotify >= 0)
		close(watch->inotify);
	g_free(watch->watched);
	g_free(watch);
}

int cgroup_watch_fd(const CgroupWatch *watch)
{
	return watch->inotify;
}

/* Its parents can go too. They are watched from the top, so that none is made unnoticed. */
static void watch_parents(const CgroupWatch *watch, const char *directory)
{
	for (const char *slash = directory; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *parent = g_strndup(directory, (size_t)(slash - directory));
		inotify_add_watch(watch->inotify, parent, IN_CREATE | IN_DELETE | IN_ONLYDIR);
	}
}

static ino_t inode_of(const char *directory)
{
	struct stat status;
	return stat(directory, &status) == 0 ? status.st_ino : 0;
}

void cgroup_watch_update(CgroupWatch *watch)
{
	for (char events[4096]; watch->inotify >= 0;)
		if (read(watch->inotify, events, sizeof events) <= 0)
			break;
	for (size_t i = 0; i < watch->directories->len; i++) {
		const char *directory = watch->directories->pdata[i];
		Watched *watched = &watch->watched[i];
		if (watched->present && watched->present == inode_of(directory))
			continue;
		watch_parents(watch, directory);
		watched->present = inode_of(directory);
	}
}

CgroupState cgroup_watch_state(const CgroupWatch *watch, size_t index)
{
	const Watched *watched = &watch->watched[index];
	if (!watched->present)
		return CGROUP_MISSING;
	return watched->present == watched->sampled ? CGROUP_SAME : CGROUP_NEW;
}

void cgroup_watch_accept(CgroupWatch *watch, size_t index)
{
	watch->watched[index].sampled = watch->watched[index].present;
}

uint64_t cgroup_watch_id(const CgroupWatch *watch, size_t index)
{
	return watch->watched[index].sampled;
}
