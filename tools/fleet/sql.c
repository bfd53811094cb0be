#include "tools/fleet/sql.h"

#include <string.h>

static bool is_plain(char byte, const char *punctuation)
{
	return g_ascii_isalnum(byte) || strchr(punctuation, byte);
}

void sql_append_text(GString *sql, const char *text)
{
	g_string_append_c(sql, '\'');
	for (; *text; text++)
		if (is_plain(*text, "_-./= "))
			g_string_append_c(sql, *text);
		else
			g_string_append_printf(sql, "\\x%02X", (unsigned char)*text);
	g_string_append_c(sql, '\'');
}

bool sql_is_plain_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!is_plain(*at, "_-"))
			return false;
	return *name != '\0';
}
