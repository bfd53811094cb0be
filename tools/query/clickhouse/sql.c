#include "tools/query/clickhouse/sql.h"

#include <string.h>

void sql_append_text(GString *sql, const char *text)
{
	g_string_append_c(sql, '\'');
	for (; *text; text++)
		if (g_ascii_isalnum(*text) || strchr("_-./= ", *text))
			g_string_append_c(sql, *text);
		else
			g_string_append_printf(sql, "\\x%02X", (unsigned char)*text);
	g_string_append_c(sql, '\'');
}
