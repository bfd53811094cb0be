#include "tools/cli/printable.h"

#include <glib.h>
#include <stdbool.h>

static bool steers_terminal(gunichar character)
{
	GUnicodeType type = g_unichar_type(character);
	return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
	       type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static char *escape(const char *bytes, bool controls)
{
	size_t plain = 0;
	while (g_ascii_isprint(bytes[plain]))
		plain++;
	if (!bytes[plain])
		return g_strndup(bytes, plain);

	GString *text = g_string_new(NULL);
	while (*bytes) {
		gunichar character = g_utf8_get_char_validated(bytes, -1);
		if (!g_unichar_validate(character) || (controls && steers_terminal(character))) {
			g_string_append_printf(text, "\\x%02x", (unsigned char)*bytes++);
		} else {
			g_string_append_unichar(text, character);
			bytes = g_utf8_next_char(bytes);
		}
	}
	return g_string_free(text, FALSE);
}

char *text_as_utf8(const char *bytes)
{
	return escape(bytes, false);
}

char *text_as_printable(const char *bytes)
{
	return escape(bytes, true);
}

char *text_as_shell_word(const char *bytes)
{
	bool plain = g_regex_match_simple("^[\\w./+-]+\\z", bytes, G_REGEX_RAW, 0);
	return plain ? g_strdup(bytes) : g_shell_quote(bytes);
}
