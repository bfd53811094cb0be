/* Decodes what the walk copied of a function. */
#include "daemon/runtimes/node/node.h"
#include "daemon/runtimes/trace_text.h"

bool node_function_decode(Cursor function, FunctionText *text)
{
	NodeFunction head;
	const uint8_t *bytes = cursor_bytes(&function, sizeof head);
	if (!bytes)
		return false;
	memcpy(&head, bytes, sizeof head);
	if (!trace_text_decode(&function, head.name, text->name) ||
	    !trace_text_decode(&function, head.file, text->file))
		return false;
	if (!text->name->len)
		g_string_append(text->name, "(anonymous)");
	/* An ES module goes by its URL. */
	g_autofree char *path = g_str_has_prefix(text->file->str, "file:///")
					? g_filename_from_uri(text->file->str, NULL, NULL)
					: NULL;
	if (path && g_utf8_validate(path, -1, NULL))
		g_string_assign(text->file, path);
	text->first_line = head.first_line <= INT32_MAX ? head.first_line : 0;
	text->places_are_lines = true;
	return true;
}
