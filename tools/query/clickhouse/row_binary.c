#include "tools/query/clickhouse/row_binary.h"

void put_length(GString *rows, size_t length)
{
	for (; length >= 0x80; length >>= 7)
		g_string_append_c(rows, (char)(length | 0x80));
	g_string_append_c(rows, (char)length);
}

void put_text(GString *rows, const char *text)
{
	size_t length = text ? strlen(text) : 0;
	put_length(rows, length);
	if (length)
		put_bytes(rows, text, length);
}

void put_texts(GString *rows, char *const *texts, size_t more)
{
	put_length(rows, (texts ? g_strv_length((char **)texts) : 0) + more);
	for (; texts && *texts; texts++)
		put_text(rows, *texts);
}

size_t take_length(Cursor *cursor)
{
	uint64_t length = cursor_uleb128(cursor);
	if (length <= cursor_left(cursor))
		return length;
	cursor_fail(cursor);
	return 0;
}

const char *take_text(Cursor *cursor, GStringChunk *strings)
{
	size_t length = take_length(cursor);
	const char *text = (const char *)cursor_bytes(cursor, length);
	return length ? g_string_chunk_insert_len(strings, text, length) : NULL;
}
