/* Decodes what the walk copied of a function. */
#include "daemon/runtimes/php/php.h"

/* A part ends at a NUL, which in the name of an anonymous class hides where that was declared. */
static void append_part(GString *text, Cursor *cursor, uint32_t length)
{
	size_t size = MIN(length, PHP_MAX_TEXT);
	const char *bytes = (const char *)cursor_bytes(cursor, size);
	if (!bytes)
		return;
	size_t used = strnlen(bytes, size);
	g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)used);
	g_string_append(text, valid);
	if (used == size && size < length)
		g_string_append(text, "...");
}

bool php_function_decode(Cursor function, FunctionText *text)
{
	PhpFunction head;
	const uint8_t *bytes = cursor_bytes(&function, sizeof head);
	if (!bytes)
		return false;
	memcpy(&head, bytes, sizeof head);
	append_part(text->name, &function, head.lengths[PHP_PART_CLASS]);
	if (text->name->len)
		g_string_append(text->name, "::");
	append_part(text->name, &function, head.lengths[PHP_PART_NAME]);
	if (!head.lengths[PHP_PART_NAME])
		g_string_append(text->name, "{main}");
	append_part(text->file, &function, head.lengths[PHP_PART_FILE]);
	text->first_line = head.first_line <= INT32_MAX ? head.first_line : 0;
	text->places_are_lines = true;
	return !function.failed && text->name->len > 0;
}
