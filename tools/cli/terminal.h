/* Where text for people goes: how wide it may be, whether it has colour, and the pager. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef enum {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_RED,
	STYLE_YELLOW,
	STYLE_GREEN,
	STYLE_CYAN,
} Style;

typedef struct {
	FILE *out;	/* write here */
	unsigned width; /* in columns; 0 when this is no terminal */
	bool colour;
	bool full_names; /* tables cut nothing; it may be set after terminal_open() */

	/* Private: text held back until its length shows whether it needs the pager. */
	FILE *screen;
	unsigned height;
	char *held;
	size_t held_size;
} Terminal;

/*
 * `file` need not be a terminal. If it is one and `page` is set, text longer than the screen goes
 * through $TALLY_PAGER, $PAGER or less, when the terminal is closed.
 */
Terminal *terminal_open(FILE *file, bool page);
void terminal_close(Terminal *terminal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terminal, terminal_close)

/* `text` must be printable already: see text_as_printable(). */
void terminal_write(Terminal *terminal, Style style, const char *text);

/* Untrusted text and a newline, broken at spaces to fit. Later lines get `indent` spaces. */
void terminal_paragraph(Terminal *terminal, Style style, unsigned indent, const char *format, ...)
	G_GNUC_PRINTF(4, 5);
