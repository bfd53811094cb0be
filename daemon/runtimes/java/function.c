/* Decodes what the walk copied of a method. */
#include "daemon/runtimes/java/java.h"

/* The JVM writes a character above U+FFFF as two surrogates, of three bytes each. */
static void join_surrogates(GString *text)
{
	for (size_t i = 0; i + 6 <= text->len; i++) {
		const uint8_t *at = (const uint8_t *)text->str + i;
		if (at[0] != 0xed || at[1] >> 4 != 0xa || at[3] != 0xed || at[4] >> 4 != 0xb)
			continue;
		gunichar character = 0x10000 + ((at[1] & 15) << 16 | (at[2] & 63) << 10 |
						(at[4] & 15) << 6 | (at[5] & 63));
		g_string_erase(text, (gssize)i, 6);
		g_string_insert_unichar(text, (gssize)i, character);
	}
}

static char *take_text(Cursor *function, size_t length)
{
	size_t size = MIN(length, JAVA_MAX_TEXT);
	const char *bytes = (const char *)cursor_bytes(function, size);
	g_autoptr(GString) text = g_string_new_len(bytes, bytes ? (gssize)size : 0);
	join_surrogates(text);
	if (size < length)
		g_string_append(text, "...");
	return g_utf8_make_valid(text->str, (gssize)text->len);
}

static uint32_t take_change(Cursor *table, uint16_t release)
{
	uint32_t number = 0;
	for (unsigned i = 0; java_unpack_byte(&number, cursor_u8(table), i, release); i++)
		continue;
	return number >> 1 ^ -(number & 1);
}

static int compare_places(const void *left, const void *right)
{
	const LineRow *a = left, *b = right;
	return (a->place > b->place) - (a->place < b->place);
}

/* A byte holds a small change of both the bytecode's index and the line. */
static void decode_lines(Cursor table, uint16_t release, FunctionText *text)
{
	enum {
		LARGE_CHANGES = 0xff
	};
	LineRow row = { .place = 1 };
	for (uint8_t byte; (byte = cursor_u8(&table));) {
		row.place += byte == LARGE_CHANGES ? take_change(&table, release) : byte >> 3U;
		row.line += byte == LARGE_CHANGES ? take_change(&table, release) : byte & 7U;
		if (table.failed)
			break;
		g_array_append_val(text->lines, row);
		text->first_line = text->first_line ? MIN(text->first_line, row.line) : row.line;
	}
	g_array_sort(text->lines, compare_places);
	/* If the table was cut short, its last row must not extend to the method's end. */
	if (table.failed && text->lines->len)
		g_array_index(text->lines, LineRow, text->lines->len - 1).line = 0;
}

bool java_function_decode(Cursor function, FunctionText *text)
{
	JavaFunction head;
	const uint8_t *bytes = cursor_bytes(&function, sizeof head);
	if (!bytes)
		return false;
	memcpy(&head, bytes, sizeof head);
	g_autofree char *class = take_text(&function, head.class_length);
	g_autofree char *name = take_text(&function, head.name_length);
	g_autofree char *file = take_text(&function, head.file_length);
	decode_lines(cursor_take(&function, head.lines_size), head.release, text);

	/* A hidden class's name, such as a lambda's, ends in an address that no run repeats. */
	char *address = strstr(class, "+0x");
	if (address)
		*address = '\0';
	const char *package_end = strrchr(class, '/');
	if (*file && package_end && !strchr(file, '/'))
		g_string_append_len(text->file, class, package_end + 1 - class);
	g_string_append(text->file, file);
	g_string_printf(text->name, "%s.%s", g_strdelimit(class, "/", '.'), name);
	return !function.failed && *class && *name;
}
