#include "tools/cli/format.h"

#include "tools/cli/command.h"

static const struct {
	const char *name;
	Format format;
} formats[] = {
	{ "text", FORMAT_TEXT },
	{ "json", FORMAT_JSON },
	{ "csv", FORMAT_CSV },
	{ "html", FORMAT_HTML },
};

bool format_parse(const char *typed, unsigned offered, Format *format, GError **error)
{
	g_autofree char *name = g_strstrip(g_strdup(typed ? typed : "text"));
	g_autoptr(GString) choices = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (!(formats[i].format & offered))
			continue;
		if (g_ascii_strcasecmp(name, formats[i].name) == 0) {
			*format = formats[i].format;
			return true;
		}
		g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", formats[i].name);
	}
	g_set_error(error, USAGE_ERROR, 0, "--format: '%s' is not one of %s", name, choices->str);
	return false;
}
