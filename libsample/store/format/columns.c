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

void put_text(Columns *columns, unsigned index, const char *text, size_t max_length)
{
	if (text)
		g_string_append_len(column(columns, index), text, strnlen(text, max_length));
	put_byte(columns, index, 0);
}

bool cursors_failed(const Cursors *cursors)
{
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		if (cursors->in[i].failed)
			return true;
	return false;
}

const char *take_text(Cursors *cursors, unsigned index, size_t max_length)
{
	Cursor *cursor = &cursors->in[index];
	size_t left = cursor_left(cursor);
	const char *text = cursor_string(cursor);
	if (left - cursor_left(cursor) > max_length + 1)
		cursor_fail(cursor);
	return *text && !cursor->failed ? text : NULL;
}
