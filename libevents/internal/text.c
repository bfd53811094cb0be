#include "libevents/internal/text.h"

#include "libevents/internal/scope.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

void text_append_to(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(buffer + used, size - used, format, arguments);
	va_end(arguments);
}

char *text_trimmed(char *text)
{
	size_t length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);
	return strncasecmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_to_number(const char *text, uint64_t *number)
{
	const char *hexadecimal = text_after(text, "0x");
	const char *digits = hexadecimal ? hexadecimal : text;
	if (!*digits ||
	    digits[strspn(digits, hexadecimal ? "0123456789abcdefABCDEF" : "0123456789")])
		return false;
	errno = 0;
	*number = strtoull(digits, NULL, hexadecimal ? 16 : 10);
	return errno == 0;
}

bool text_read_file(int directory, const char *path, char *buffer, size_t size)
{
	SCOPED(release_descriptor) int file = openat(directory, path, O_RDONLY | O_CLOEXEC);
	ssize_t length = file < 0 ? -1 : read(file, buffer, size - 1);
	buffer[length < 0 ? 0 : length] = '\0';
	text_trimmed(buffer);
	return length >= 0;
}

bool text_read_number(int directory, const char *path, uint64_t *number)
{
	char text[32];
	return text_read_file(directory, path, text, sizeof text) && text_to_number(text, number);
}
