/* The forms that a command's answer can take: the values of --format. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
	FORMAT_TEXT = 1 << 0,
	FORMAT_JSON = 1 << 1,
	FORMAT_CSV = 1 << 2,
	FORMAT_HTML = 1 << 3,
} Format;

/*
 * `offered` has a bit for each format that is allowed. A NULL `typed` means text. Fails with a
 * usage error that lists the allowed formats.
 */
bool format_parse(const char *typed, unsigned offered, Format *format, GError **error);
