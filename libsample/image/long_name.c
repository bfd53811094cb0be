#include "libsample/image/long_name.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum {
	END_KEPT = 48,
	FIRST_READ = 256,
	LARGEST_READ = 8192,
};

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

void long_name_append_end(GString *start, const char *whole)
{
	size_t length = strlen(whole);
	const char *end = whole + length - MIN(length, END_KEPT);
	while (continues_character(*end))
		end++;
	g_string_append_printf(start, LONG_NAME_GAP "%s#%016" PRIx64, end,
			       (uint64_t)XXH3_64bits(whole, length));
}

void long_name_shorten(GString *name)
{
	if (name->len <= LONG_NAME_MAX_KEPT)
		return;
	g_autofree char *whole = g_strdup(name->str);
	size_t kept = LONG_NAME_START;
	while (kept && continues_character(whole[kept]))
		kept--;
	long_name_append_end(g_string_truncate(name, kept), whole);
}

/* False when the text has not ended within `limit` bytes. */
static bool read_more(const ByteSource *source, uint64_t offset, char last, size_t limit,
		      GString *text)
{
	while (text->len <= limit) {
		char part[LARGEST_READ + 1];
		size_t wanted = CLAMP(text->len, FIRST_READ, LARGEST_READ);
		size_t size = byte_source_read(source, offset + text->len, part, wanted);
		part[size] = '\0';
		size_t length = strchrnul(part, last) - part;
		g_string_append_len(text, part, length);
		if (length < wanted)
			return length < size;
	}
	return false;
}

bool long_name_read(const ByteSource *source, uint64_t offset, char last, GString *name)
{
	if (!read_more(source, offset, last, LONG_NAME_MAX_KEPT, g_string_truncate(name, 0))) {
		/* The caller reuses `name`, so read into another buffer to keep that one small. */
		g_autoptr(GString) whole = g_string_new(name->str);
		g_string_truncate(name, 0);
		if (read_more(source, offset, last, LONG_NAME_MAX_READ, whole) &&
		    whole->len <= LONG_NAME_MAX_READ) {
			long_name_shorten(whole);
			g_string_assign(name, whole->str);
		}
	}
	long_name_shorten(name);
	return name->len > 0;
}
