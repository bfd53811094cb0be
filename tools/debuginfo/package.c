#include "tools/debuginfo/package.h"

#include <glib.h>
#include <stdbool.h>

/* dpkg-query takes longer than a whole report, so its lists are read here. */
#define LISTS "/var/lib/dpkg/info"

static bool lists_file(const char *list, const char *line)
{
	g_autofree char *path = g_build_filename(LISTS, list, NULL);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return false;
	g_autofree char *at_root = g_strconcat("\n", line, NULL);
	g_autofree char *in_usr = g_strconcat("\n/usr", line, NULL);
	return strstr(text, at_root) || strstr(text, in_usr);
}

char *package_owning(const char *path)
{
	bool in_usr = g_str_has_prefix(path, "/usr/") && !g_str_has_prefix(path, "/usr/local/");
	if (!in_usr && !g_str_has_prefix(path, "/lib") && !g_str_has_prefix(path, "/bin/") &&
	    !g_str_has_prefix(path, "/sbin/"))
		return NULL;
	/* With /lib a link to /usr/lib, a package may list either. */
	g_autofree char *line = g_strconcat(in_usr ? path + strlen("/usr") : path, "\n", NULL);
	const char *base = strrchr(path, '/') + 1;

	/* Most packages are named much like their files, so those are tried first. */
	g_autoptr(GDir) lists = g_dir_open(LISTS, 0, NULL);
	for (int alike = 1; lists && alike >= 0; alike--) {
		for (const char *list; (list = g_dir_read_name(lists));)
			if (g_str_has_suffix(list, ".list") &&
			    (g_ascii_strncasecmp(list, base, 4) == 0) == alike &&
			    lists_file(list, line))
				return g_strndup(list, MIN(strcspn(list, ":"),
							   strlen(list) - strlen(".list")));
		g_dir_rewind(lists);
	}
	return NULL;
}
