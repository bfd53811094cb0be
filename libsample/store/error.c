#include "libsample/store/error.h"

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
