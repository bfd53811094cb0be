/* Values in ClickHouse's RowBinary format. Read numbers with cursor.h. */
#pragma once

#include "libsample/image/cursor.h"

#include <glib.h>

/* Appends by hand, because g_string_append_len() would cost more than all the rest of a row. */
static inline void put_bytes(GString *rows, const void *bytes, size_t size)
{
	size_t at = rows->len;
	if (at + size >= rows->allocated_len)
		g_string_set_size(rows, at + size);
	memcpy(rows->str + at, bytes, size);
	rows->len = at + size;
	rows->str[rows->len] = '\0';
}

static inline void put_unsigned(GString *rows, uint64_t value, size_t size)
{
	uint64_t little = htole64(value);
	put_bytes(rows, &little, size);
}

/* Writes the length of a string or an array, whose bytes or members must follow. */
void put_length(GString *rows, size_t length);

/* NULL is stored as the empty string. */
void put_text(GString *rows, const char *text);

/* The start of an array: `texts`, which ends in NULL or is NULL. The caller adds `more` members. */
void put_texts(GString *rows, char *const *texts, size_t more);

static inline Cursor rows_cursor(GBytes *rows)
{
	return cursor_over(g_bytes_get_data(rows, NULL), g_bytes_get_size(rows));
}

/* A copy that lasts as long as `strings`; NULL for the empty string. */
const char *take_text(Cursor *cursor, GStringChunk *strings);

/* The length of an array. The cursor fails if it has no room for that many members. */
size_t take_length(Cursor *cursor);
