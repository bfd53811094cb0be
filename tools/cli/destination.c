#include "tools/cli/destination.h"

#include <errno.h>
#include <sys/stat.h>

static bool fail(const char *path, GError **error)
{
	int cause = errno;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot write %s: %s",
		    path ? path : "the output", g_strerror(cause));
	return false;
}

static FILE *open_draft(Destination *destination, mode_t mode)
{
	int fd;
	destination->draft = temporary_file_new(destination->path, mode, &fd);
	return destination->draft ? fdopen(fd, "w") : NULL;
}

Destination *destination_open(const char *path, GError **error)
{
	g_autoptr(Destination) destination = g_new0(Destination, 1);
	destination->out = stdout;
	if (!path || g_str_equal(path, "-"))
		return g_steal_pointer(&destination);

	destination->path = g_strdup(path);
	struct stat status;
	bool exists = lstat(path, &status) == 0;
	if (exists && !S_ISREG(status.st_mode))
		destination->out = fopen(path, "we");
	else
		destination->out = open_draft(destination, exists ? status.st_mode & 0777 : 0666);
	if (!destination->out) {
		fail(path, error);
		return NULL;
	}
	return g_steal_pointer(&destination);
}

bool destination_commit(Destination *destination, GError **error)
{
	if (fflush(destination->out) != 0 || ferror(destination->out) ||
	    (destination->draft &&
	     rename(temporary_path(destination->draft), destination->path) != 0))
		return fail(destination->path, error);
	g_clear_pointer(&destination->draft, temporary_free);
	return true;
}

void destination_free(Destination *destination)
{
	if (destination->path && destination->out)
		fclose(destination->out);
	g_clear_pointer(&destination->draft, temporary_free);
	g_free(destination->path);
	g_free(destination);
}
