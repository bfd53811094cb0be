#include "tools/debuginfo/timed_opener.h"

#include "tools/debuginfo/file_helper.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <unistd.h>

#define RETRY_AFTER (10 * G_TIME_SPAN_MINUTE)

enum {
	DEADLINE_SECONDS = 5
};

struct TimedOpener {
	FileHelper helper;
	GPtrArray *silent_places;
	int64_t last_silence;
};

TimedOpener *timed_opener_new(const Invoker *user)
{
	TimedOpener *opener = g_new0(TimedOpener, 1);
	opener->helper.user = user;
	opener->silent_places = g_ptr_array_new_with_free_func(g_free);
	return opener;
}

void timed_opener_free(TimedOpener *opener)
{
	file_helper_stop(&opener->helper);
	g_ptr_array_unref(opener->silent_places);
	g_free(opener);
}

static gboolean holds_path(const void *directory, const void *path)
{
	return g_str_has_prefix(path, directory) && ((const char *)path)[strlen(directory)] == '/';
}

/*
 * What to give up on after `path` has timed out: the mount that the path lies on, going by its
 * text. If that mount has no server, a link or a container's root led elsewhere, and only the
 * file's directory is known to be silent.
 */
static char *place_of(const char *path)
{
	static const char *const serverless[] = { "proc", "tmpfs", "overlay", NULL };
	g_autofree char *place = NULL;
	bool has_server = false;
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char line[4 * PATH_MAX];
	for (struct mntent mount; mounts && getmntent_r(mounts, &mount, line, sizeof line);) {
		if (!holds_path(mount.mnt_dir, path) || strlen(mount.mnt_dir) < strlen(place ?: ""))
			continue;
		g_free(place);
		place = g_strdup(mount.mnt_dir);
		has_server = g_str_has_prefix(mount.mnt_type, "fuse") ||
			     !(g_str_has_prefix(mount.mnt_fsname, "/dev/") ||
			       g_strv_contains(serverless, mount.mnt_type));
	}
	if (mounts)
		endmntent(mounts);
	return has_server ? g_steal_pointer(&place) : g_path_get_dirname(path);
}

bool timed_opener_is_silent(const TimedOpener *opener, const char *path)
{
	return g_ptr_array_find_with_equal_func(opener->silent_places, path, holds_path, NULL);
}

static int fail_for_silence(const char *path, GError **error)
{
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN,
		    "cannot open %s: its file system did not answer within %d s", path,
		    DEADLINE_SECONDS);
	return -1;
}

int timed_opener_open(TimedOpener *opener, const char *path, GError **error)
{
	if (g_get_monotonic_time() - opener->last_silence > RETRY_AFTER)
		g_ptr_array_set_size(opener->silent_places, 0);
	if (timed_opener_is_silent(opener, path))
		return fail_for_silence(path, error);

	int fd = file_helper_open(&opener->helper, path, DEADLINE_SECONDS);
	int cause = errno;
	if (fd >= 0)
		return fd;
	if (cause == ETIME) {
		g_ptr_array_add(opener->silent_places, place_of(path));
		opener->last_silence = g_get_monotonic_time();
		return fail_for_silence(path, error);
	}
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot open %s: %s", path,
		    cause == EINVAL ? "it is not a regular file" : g_strerror(cause));
	return -1;
}

ElfFile *timed_opener_open_elf(TimedOpener *opener, const char *path, uint64_t embedded_offset)
{
	int fd = timed_opener_open(opener, path, NULL);
	if (fd < 0)
		return NULL;
	ElfFile *file = elf_file_from_fd(fcntl(fd, F_DUPFD_CLOEXEC, 0), 0, path, NULL);
	if (!file && embedded_offset)
		return elf_file_from_fd(fd, embedded_offset, path, NULL);
	close(fd);
	return file;
}

const GPtrArray *timed_opener_silent_places(const TimedOpener *opener)
{
	return opener->silent_places;
}
