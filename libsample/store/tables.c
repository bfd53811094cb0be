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

bool row_take_part(StoredRow *row, int64_t end, uint64_t resolution, StoredRow *part)
{
	if (!row->more_slots || end <= row->time)
		return false;
	uint64_t slots = ((uint64_t)end - (uint64_t)row->time - 1) / resolution + 1;
	if (slots > row->more_slots)
		return false;
	*part = *row;
	part->count = 0;
	part->weight = (unsigned __int128)row->weight * slots / ((uint64_t)row->more_slots + 1);
	part->more_slots = slots - 1;
	row->time += (int64_t)(slots * resolution);
	row->weight -= part->weight;
	row->more_slots -= slots;
	return true;
}
