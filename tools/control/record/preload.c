#include "tools/control/record/preload.h"

#include <errno.h>
#include <pwd.h>
#include <unistd.h>

/* The library lies beside the commands, whether they are installed or not. */
static char *find_library(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	if (!self)
		return NULL;
	g_autofree char *directory = g_path_get_dirname(self);
	g_autofree char *path = g_build_filename(directory, ALLOC_LIBRARY, NULL);
	const char *obstacle = strpbrk(path, " :")
				       ? "LD_PRELOAD takes no path with a space or colon"
			       : access(path, R_OK) != 0 ? g_strerror(errno)
							 : NULL;
	if (!obstacle)
		return g_steal_pointer(&path);
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot preload %s: %s", path,
		    obstacle);
	return NULL;
}

/* An unknown user needs no error here: starting the command will refuse it. */
static uid_t id_of(const char *user)
{
	const struct passwd *entry = user ? getpwnam(user) : NULL;
	return entry ? entry->pw_uid : user ? (uid_t)g_ascii_strtoull(user, NULL, 10) : geteuid();
}

Pacer *preload_prepare(const char *user, GError **error)
{
	g_autofree char *library = find_library(error);
	Pacer *pacer = library ? pacer_new(id_of(user), error) : NULL;
	if (!pacer)
		return NULL;
	/* Ours goes first, so that it takes precedence over an allocator that is preloaded too. */
	g_autofree char *libraries = g_strjoin(":", library, g_getenv("LD_PRELOAD"), NULL);
	g_autofree char *address = pacer_address(pacer);
	g_setenv("LD_PRELOAD", libraries, TRUE);
	g_setenv(PACE_VARIABLE, address, TRUE);
	return pacer;
}
