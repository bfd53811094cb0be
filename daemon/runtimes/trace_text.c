#include "daemon/runtimes/trace_text.h"

static gunichar take_character(Cursor *characters, uint8_t width)
{
	enum {
		FIRST_HALF = 0xd800,
		SECOND_HALF = 0xdc00,
		HALF_BITS = 10
	};
	gunichar first = cursor_unsigned(characters, width);
	Cursor rest = *characters;
	gunichar second = cursor_unsigned(&rest, width);
	if ((first - FIRST_HALF) >> HALF_BITS || (second - SECOND_HALF) >> HALF_BITS)
		return first;
	*characters = rest;
	return 0x10000 + ((first - FIRST_HALF) << HALF_BITS) + second - SECOND_HALF;
}

bool trace_text_decode(Cursor *cursor, TraceText part, GString *text)
{
	if (part.width != 1 && part.width != 2 && part.width != 4)
		return false;
	Cursor characters = cursor_take(cursor, part.size);
	while (cursor_left(&characters)) {
		gunichar character = take_character(&characters, part.width);
		/* Python keeps a path's bytes that are not UTF-8 as lone surrogates. */
		g_string_append_unichar(text, character && g_unichar_validate(character) ? character
											 : 0xfffd);
	}
	if (part.is_cut)
		g_string_append(text, "...");
	return !characters.failed;
}
