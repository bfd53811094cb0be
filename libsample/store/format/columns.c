#include "libsample/store/format/columns.h"

void columns_clear(Columns *columns)
{
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		if (columns->bytes[i])
			g_string_free(g_steal_pointer(&columns->bytes[i]), true);
}

size_t columns_size(const Columns *columns)
{
	size_t size = 0;
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		size += columns->bytes[i] ? columns->bytes[i]->len : 0;
	return size;
}

bool cursors_failed(const Cursors *cursors)
{
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		if (cursors->in[i].failed)
			return true;
	return false;
}
