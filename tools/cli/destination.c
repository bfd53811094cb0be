#include "tools/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const char *path, GError **error)
{
	int cause = errno;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot write %s: %s",
		    path ? path : "the output", g_strerror(cause));
	return false;
}

static FILE *open_draft(Destination *destination, mode_t mode)
{
	g_autofree char *draft = g_strconcat(destination->path, ".XXXXXX", NULL);
	int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, (int)mode);
	if (fd < 0)
		return NULL;
	destination->draft = g_steal_pointer(&draft);
	return fdopen(fd, "w");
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
	    (destination->draft && rename(destination->draft, destination->path) != 0))
		return fail(destination->path, error);
	g_clear_pointer(&destination->draft, g_free);
	return true;
}

void destination_free(Destination *destination)
{
	if (destination->path && destination->out)
		fclose(destination->out);
	if (destination->draft)
		unlink(destination->draft);
	g_free(destination->draft);
	g_free(destination->path);
	g_free(destination);
}
