#include "tools/fleet/labels.h"

#include "tools/cli/command.h"

#include <string.h>

bool labels_parse(GStrv labels, const char *option, GError **error)
{
	for (char **label = labels; label && *label; label++) {
		g_auto(GStrv) parts = g_strsplit(*label, "=", 2);
		if (g_strv_length(parts) != 2 || !*g_strstrip(parts[0])) {
			g_set_error(error, USAGE_ERROR, 0,
				    "%s: '%s' is not KEY=VALUE, as in env=canary", option, *label);
			return false;
		}
		g_free(*label);
		*label = g_strconcat(parts[0], "=", g_strstrip(parts[1]), NULL);
	}
	return true;
}

bool labels_have_same_key(const char *a, const char *b)
{
	return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}
