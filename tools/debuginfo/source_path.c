#include "tools/debuginfo/source_path.h"

#include <glib.h>
#include <stdbool.h>

/* A reproducible build's directory is relative, and libdw may have put it in front already. */
static bool is_whole(const char *directory, const char *path)
{
	return path[0] == '/' || !directory ||
	       (g_str_has_prefix(path, directory) && path[strlen(directory)] == '/');
}

char *source_path(const char *directory, const char *path)
{
	g_autofree char *whole = is_whole(directory, path)
					 ? g_strdup(path)
					 : g_build_filename(directory, path, NULL);
	if (whole[0] == '/')
		return g_canonicalize_filename(whole, "/");

	g_autoptr(GPtrArray) kept = g_ptr_array_new();
	size_t ups = 0;
	for (char *rest = whole; rest;) {
		char *part = strsep(&rest, "/");
		bool up = g_str_equal(part, "..");
		if (up && kept->len > ups) {
			g_ptr_array_set_size(kept, kept->len - 1);
		} else if (*part && !g_str_equal(part, ".")) {
			g_ptr_array_add(kept, part);
			ups += up;
		}
	}
	g_ptr_array_add(kept, NULL);
	return g_strjoinv("/", (char **)kept->pdata);
}
