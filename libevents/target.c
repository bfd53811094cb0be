#include "libevents/target.h"

#include "libevents/internal/failure.h"
#include "libevents/internal/hierarchy.h"
#include "libevents/internal/listing.h"
#include "libevents/internal/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>

#define VERSION_1_ADVICE                                                                           \
	"\nThe perf_event controller is on cgroup v1 here, so only cgroups of that hierarchy can " \
	"be counted. For systemd's units, boot with systemd.unified_cgroup_hierarchy=1."

pid_t *tally_process_threads(pid_t pid, size_t *count, TallyError *error)
{
	char path[32];
	TEXT_SET(path, "/proc/%d/task", pid);
	SCOPED(release_listing) DirectoryListing tasks = listing_read(AT_FDCWD, path);
	if (tasks.count <= 0) {
		if (tasks.count == 0 || errno == ENOENT || errno == ESRCH)
			fail_as(error, TALLY_ERROR_NO_TARGET, ESRCH, "there is no process %d", pid);
		else
			fail_errno(error, "cannot list the threads of process %d", pid);
		return NULL;
	}
	pid_t *threads = calloc(tasks.count, sizeof *threads);
	if (!threads) {
		fail_memory(error);
		return NULL;
	}
	for (int i = 0; i < tasks.count; i++)
		threads[i] = (pid_t)strtol(listing_name(&tasks, i), NULL, 10);
	*count = tasks.count;
	return threads;
}

bool cgroups_are_version_1(void)
{
	SCOPED(release_file) FILE *file = fopen("/proc/self/cgroup", "re");
	for (char line[2 * PATH_MAX]; file && fgets(line, sizeof line, file);) {
		char *rest = line;
		strsep(&rest, ":");
		char *controllers = strsep(&rest, ":");
		while (controllers)
			if (strcmp(strsep(&controllers, ","), "perf_event") == 0)
				return true;
	}
	return false;
}

static bool is_counted_hierarchy(const struct mntent *mount, bool version_1)
{
	if (version_1)
		return strcmp(mount->mnt_type, "cgroup") == 0 && hasmntopt(mount, "perf_event");
	return strcmp(mount->mnt_type, "cgroup2") == 0;
}

char *tally_cgroup_mount(TallyError *error)
{
	bool version_1 = cgroups_are_version_1();
	SCOPED(release_file) FILE *mounts = fopen("/proc/self/mounts", "re");
	if (!mounts) {
		fail_errno(error, "cannot read /proc/self/mounts");
		return NULL;
	}
	struct mntent mount;
	char line[2 * PATH_MAX];
	while (getmntent_r(mounts, &mount, line, sizeof line)) {
		if (!is_counted_hierarchy(&mount, version_1))
			continue;
		char *directory = strdup(mount.mnt_dir);
		if (!directory)
			fail_memory(error);
		return directory;
	}
	fail_as(error, TALLY_ERROR_NO_TARGET, ENOENT, "%s",
		version_1 ? "the perf_event controller is on cgroup v1, and is not mounted"
			  : "no cgroup2 file system is mounted");
	return NULL;
}

/* The canonical form of `path`, if that is `mount` or a directory below it. */
static char *directory_within(const char *mount, const char *path)
{
	char *directory = realpath(path, NULL);
	size_t length = strlen(mount);
	struct stat status;
	if (directory && strncmp(directory, mount, length) == 0 &&
	    (directory[length] == '/' || !directory[length]) && stat(directory, &status) == 0 &&
	    S_ISDIR(status.st_mode))
		return directory;
	free(directory);
	return NULL;
}

char *tally_cgroup_directory(const char *path, TallyError *error)
{
	SCOPED(release_memory) char *mount = tally_cgroup_mount(error);
	if (!mount)
		return NULL;
	char joined[2 * PATH_MAX];
	TEXT_SET(joined, "%s/%s", mount, path);
	char *directory = path[0] == '/' ? directory_within(mount, path) : NULL;
	if (!directory && path[0])
		directory = directory_within(mount, joined);
	if (!directory)
		fail_as(error, TALLY_ERROR_NO_TARGET, ENOENT, "there is no cgroup '%s' in %s%s",
			path, mount, cgroups_are_version_1() ? VERSION_1_ADVICE : "");
	return directory;
}
