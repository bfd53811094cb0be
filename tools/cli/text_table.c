#include "tools/cli/text_table.h"

#include "tools/cli/printable.h"

enum {
	GAP = 2,
	/* Optional columns are left out before any other is cut to less than this. */
	READABLE_WIDTH = 24,
	LEAST_WIDTH = 6,
	/* Where nothing may be cut, a cell wider than this pushes the rest of its own row only. */
	WIDEST_PADDING = 72,
};

typedef struct {
	const char *prefix;
	const char *text;
	Style style;
	bool is_line;
} Cell;

typedef struct {
	TextColumn look;
	size_t width; /* 0 when it is left out */
} Column;

struct TextTable {
	GArray *columns;
	GArray *cells;
	GStringChunk *strings;
	size_t next_column;
};

TextTable *text_table_new(void)
{
	TextTable *table = g_new0(TextTable, 1);
	table->columns = g_array_new(FALSE, FALSE, sizeof(Column));
	table->cells = g_array_new(FALSE, FALSE, sizeof(Cell));
	table->strings = g_string_chunk_new(4096);
	return table;
}

void text_table_free(TextTable *table)
{
	g_array_unref(table->columns);
	g_array_unref(table->cells);
	g_string_chunk_free(table->strings);
	g_free(table);
}

static const char *keep(TextTable *table, const char *bytes)
{
	g_autofree char *text = text_as_printable(bytes);
	return g_string_chunk_insert(table->strings, text);
}

void text_table_column(TextTable *table, TextColumn column)
{
	column.heading = keep(table, column.heading ? column.heading : "");
	Column added = { column, text_width(column.heading) };
	g_array_append_val(table->columns, added);
}

static void widen(TextTable *table, size_t index, const Cell *cell)
{
	Column *column = &g_array_index(table->columns, Column, index);
	column->width = MAX(column->width, text_width(cell->prefix) + text_width(cell->text));
}

void text_table_take(TextTable *table, Style style, char *text)
{
	Cell cell = { .prefix = "", .text = keep(table, text), .style = style };
	g_free(text);
	g_array_append_val(table->cells, cell);
	widen(table, table->next_column, &cell);
	table->next_column = (table->next_column + 1) % table->columns->len;
}

void text_table_cell(TextTable *table, Style style, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	text_table_take(table, style, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

void text_table_prefix(TextTable *table, const char *prefix)
{
	Cell *cell = &g_array_index(table->cells, Cell, table->cells->len - 1);
	cell->prefix = keep(table, prefix);
	widen(table, (table->next_column ? table->next_column : table->columns->len) - 1, cell);
}

void text_table_end_row(TextTable *table)
{
	while (table->next_column)
		text_table_take(table, STYLE_PLAIN, g_strdup(""));
}

void text_table_line(TextTable *table, Style style, const char *text)
{
	Cell cell = { .prefix = "", .text = keep(table, text), .style = style, .is_line = true };
	g_array_append_val(table->cells, cell);
}

/* The table's width if no column that may be cut were wider than `cap`. */
static size_t width_under(const Column *columns, size_t count, size_t cap)
{
	size_t total = 0;
	for (size_t i = 0; i < count; i++)
		if (columns[i].width)
			total += (total ? GAP : 0) + (columns[i].look.cut == CUT_NEVER
							      ? columns[i].width
							      : MIN(columns[i].width, cap));
	return total;
}

static Column *widest_to_cut(Column *columns, size_t count)
{
	Column *widest = NULL;
	size_t most = 0;
	for (Column *column = columns; column < columns + count; column++) {
		/* Function names are what one reads, so they keep the most room. */
		size_t claim = column->width * (column->look.cut == CUT_SYMBOL ? 1 : 3);
		if (column->look.cut != CUT_NEVER && column->width > LEAST_WIDTH && claim > most) {
			widest = column;
			most = claim;
		}
	}
	return widest;
}

static void fit_columns(Column *columns, size_t count, size_t room)
{
	for (size_t i = count; i-- > 0 && width_under(columns, count, READABLE_WIDTH) > room;)
		if (columns[i].look.optional)
			columns[i].width = 0;
	for (size_t i = 0; i < count; i++)
		if (columns[i].look.cut != CUT_NEVER)
			columns[i].width = MIN(columns[i].width, room);
	for (Column *column; width_under(columns, count, G_MAXSIZE) > room &&
			     (column = widest_to_cut(columns, count));)
		column->width--;
}

/* In a pipe only template arguments are cut, so that grep still finds every name. */
static Cut cut_in(const Terminal *terminal, Cut cut)
{
	if (terminal->full_names)
		return CUT_NEVER;
	return terminal->width ? cut : cut == CUT_SYMBOL ? CUT_TEMPLATES : CUT_NEVER;
}

static void print_row(const Column *columns, size_t count, const Cell *cells, Terminal *terminal)
{
	size_t spaces = 0; /* written only before text, so that no line ends in spaces */
	for (size_t i = 0; i < count; i++) {
		size_t width = columns[i].width;
		if (!width)
			continue;
		Cut cut = cut_in(terminal, columns[i].look.cut);
		g_autofree char *prefix =
			text_fit(cells[i].prefix, width - MIN(width, LEAST_WIDTH),
				 cut == CUT_NEVER ? CUT_NEVER : cut_in(terminal, CUT_START));
		size_t used = text_width(prefix);
		size_t room = cut == CUT_TEMPLATES ? WIDEST_PADDING : width - MIN(width, used);
		g_autofree char *text = text_fit(cells[i].text, room, cut);
		used += text_width(text);
		size_t padding = width - MIN(width, used);
		spaces += columns[i].look.right ? padding : 0;
		if (used) {
			fprintf(terminal->out, "%*s", (int)spaces, "");
			terminal_write(terminal, STYLE_DIM, prefix);
			terminal_write(terminal, cells[i].style, text);
			spaces = 0;
		}
		spaces += GAP + (columns[i].look.right ? 0 : padding);
	}
	fputc('\n', terminal->out);
}

static void print_headings(const Column *columns, size_t count, Terminal *terminal)
{
	g_autofree Cell *cells = g_new(Cell, count);
	bool any = false;
	for (size_t i = 0; i < count; i++) {
		cells[i] = (Cell){ .prefix = "",
				   .text = columns[i].look.heading,
				   .style = STYLE_BOLD };
		any = any || *cells[i].text;
	}
	if (any)
		print_row(columns, count, cells, terminal);
}

void text_table_print(const TextTable *table, Terminal *terminal)
{
	g_autoptr(GArray) fitted = g_array_copy(table->columns);
	Column *columns = &g_array_index(fitted, Column, 0);
	size_t count = fitted->len;
	if (terminal->width && !terminal->full_names)
		fit_columns(columns, count, terminal->width);
	else
		for (size_t i = 0; i < count; i++)
			columns[i].width = MIN(columns[i].width, WIDEST_PADDING);

	print_headings(columns, count, terminal);
	for (size_t i = 0; i < table->cells->len;) {
		const Cell *cell = &g_array_index(table->cells, Cell, i);
		if (cell->is_line)
			terminal_paragraph(terminal, cell->style, 0, "%s", cell->text);
		else
			print_row(columns, count, cell, terminal);
		i += cell->is_line ? 1 : count;
	}
}
