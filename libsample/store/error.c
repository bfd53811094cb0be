#include "libsample/store/error.h"

#include "libsample/store/places.h"

#include <errno.h>

G_DEFINE_QUARK(tally_store_error, store_error)

bool store_fail(GError **error, const char *action, const char *path)
{
	int cause = errno;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot %s %s: %s", action,
		    path, g_strerror(cause));
	errno = cause;
	return false;
}

bool store_fail_to_read(GError **error, const char *action, const char *path)
{
	if (errno != EACCES)
		return store_fail(error, action, path);
	g_set_error(
		error, G_FILE_ERROR, G_FILE_ERROR_ACCES,
		"cannot %s %s: %s\n"
		"Run it with sudo. For the daemon's data, you can instead join the group " DAEMON_GROUP
		" (sudo usermod -aG " DAEMON_GROUP " $USER) and log in again.",
		action, path, g_strerror(EACCES));
	return false;
}
