/* Measuring printable UTF-8 text in terminal columns, and making it fit. */
#pragma once

#include <stddef.h>

/* What a text loses first when it is too wide. */
typedef enum {
	CUT_NEVER,
	CUT_END,
	CUT_START,     /* for paths */
	CUT_MIDDLE,    /* for command lines */
	CUT_CGROUP,    /* the end of long ids, and then the start */
	CUT_SYMBOL,    /* parameters, template arguments and outer scopes, in that order */
	CUT_TEMPLATES, /* template arguments alone, even if it then stays too wide */
} Cut;

size_t text_width(const char *text);

/* How many bytes from the start of `text` fit in `width` columns. */
size_t text_fitting_length(const char *text, size_t width);

/* A copy of `text`, shortened as `cut` says if it is wider than `width`. To be freed. */
char *text_fit(const char *text, size_t width, Cut cut);

/* `fancy` where the locale's character set is UTF-8, else `ascii`. */
const char *text_glyph(const char *fancy, const char *ascii);
