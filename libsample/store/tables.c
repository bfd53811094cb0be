#include "libsample/store/tables.h"

const char *tables_fact(const Tables *tables, const char *key)
{
	for (size_t i = 0; i < tables->fact_count; i++)
		if (g_str_equal(tables->facts[i].key, key))
			return tables->facts[i].value;
	return NULL;
}

int64_t tables_number(const Tables *tables, const char *key, int64_t fallback)
{
	const char *text = tables_fact(tables, key);
	gint64 value;
	bool valid = text && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &value, NULL);
	return valid ? value : fallback;
}
