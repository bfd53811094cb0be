#include "tools/select/labels.h"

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

static bool have_same_key(const char *a, const char *b)
{
	return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}

void labels_inherit(GStrv *labels, char *const *others)
{
	size_t own = *labels ? g_strv_length(*labels) : 0, count = own;
	for (; others && *others; others++) {
		bool given = false;
		for (size_t i = 0; i < own; i++)
			given |= have_same_key((*labels)[i], *others);
		if (given)
			continue;
		*labels = g_renew(char *, *labels, count + 2);
		(*labels)[count++] = g_strdup(*others);
		(*labels)[count] = NULL;
	}
}
