/* A table for people: columns that line up, and give way when the terminal is narrow. */
#pragma once

#include "tools/cli/fit.h"
#include "tools/cli/terminal.h"

typedef struct TextTable TextTable;

typedef struct {
	const char *heading; /* no line of headings is printed when all are NULL */
	bool right;	     /* aligned to the right, as numbers are */
	Cut cut;
	bool optional; /* may be left out, rightmost first, to save others from deep cuts */
} TextColumn;

TextTable *text_table_new(void);
void text_table_free(TextTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextTable, text_table_free)

/* All columns come before the first cell. */
void text_table_column(TextTable *table, TextColumn column);

/* Cells fill rows from the left. They are untrusted text, and are made printable here. */
void text_table_cell(TextTable *table, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* As text_table_cell(), but owns `text`, which is from g_malloc(), and frees it. */
void text_table_take(TextTable *table, Style style, char *text);
/* Puts dim text, such as the lines of a tree, before the last cell's own. */
void text_table_prefix(TextTable *table, const char *prefix);

/* Leaves the rest of the row empty. */
void text_table_end_row(TextTable *table);

/* A line between two rows that is no part of any column. */
void text_table_line(TextTable *table, Style style, const char *text);

void text_table_print(const TextTable *table, Terminal *terminal);
