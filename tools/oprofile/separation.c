#include "tools/oprofile/separation.h"

#include "libsample/store/session.h"

#include <unistd.h>

static char *path_in(const char *directory)
{
	return g_build_filename(directory, "separate", NULL);
}

bool separation_save(const char *directory, Separation separation, GError **error)
{
	g_autofree char *path = path_in(directory);
	if (!separation) {
		unlink(path);
		return true;
	}
	g_autoptr(Session) session = session_open(directory, SESSION_PRIVATE, error);
	g_autofree char *text = g_strconcat(separation & SEPARATE_THREADS ? "thread\n" : "",
					    separation & SEPARATE_CPUS ? "cpu\n" : "", NULL);
	return session && g_file_set_contents(path, text, -1, error);
}

Separation separation_load(const char *directory)
{
	g_autofree char *path = path_in(directory), *text = NULL;
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	return (strstr(text, "thread") ? SEPARATE_THREADS : 0) |
	       (strstr(text, "cpu") ? SEPARATE_CPUS : 0);
}
