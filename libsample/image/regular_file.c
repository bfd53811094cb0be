#include "libsample/image/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail(const char *path, GError **error)
{
	int cause = errno;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot open %s: %s", path,
		    g_strerror(cause));
	return -1;
}

/* Going through the handle opens the very file that was checked, whatever its path now names. */
int regular_file_reopen(int handle, const char *path, GError **error)
{
	struct stat status;
	if (fstat(handle, &status) != 0)
		return fail(path, error);
	if (!S_ISREG(status.st_mode)) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s is not a regular file",
			    path);
		return -1;
	}
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", handle);
	/* Without O_NONBLOCK, whoever holds a lease on the file could make us wait. */
	int fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? fail(path, error) : fd;
}

int regular_file_open(int directory, const char *path, int flags, GError **error)
{
	int handle = openat(directory, path, O_PATH | O_CLOEXEC | flags);
	if (handle < 0)
		return fail(path, error);
	int fd = regular_file_reopen(handle, path, error);
	close(handle);
	return fd;
}
