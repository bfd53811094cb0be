#include "tools/oprofile/symbol_columns.h"

#include "tools/oprofile/old_text.h"

#include <inttypes.h>
#include <math.h>

enum {
	WIDTH_COUNT = 9,
	WIDTH_RUNNING_COUNT = 14,
	WIDTH_PERCENT = 9,
	WIDTH_RUNNING_PERCENT = 11,
	WIDTH_CHANGE = 10,
	WIDTH_LOCATION = 28,
	WIDTH_FILE = 25,
};

/* A long value pushes the rest to the right. */
G_GNUC_PRINTF(3, 4)
static void put(SymbolColumns *columns, size_t width, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	fprintf(columns->out, "%*s", (int)columns->padding, "");
	size_t length = put_printable(text, columns->out);
	columns->padding = length < width ? width - length : 1;
}

static void end_line(SymbolColumns *columns)
{
	fputc('\n', columns->out);
	columns->padding = 0;
}

static void put_heading(SymbolColumns *columns)
{
	if (columns->address)
		put(columns, columns->address_digits + 1, "vma");
	for (uint32_t i = 0; i < columns->class_count; i++) {
		put(columns, WIDTH_COUNT, "samples");
		if (columns->report->accumulated)
			put(columns, WIDTH_RUNNING_COUNT, "cum. samples");
		put(columns, WIDTH_PERCENT, "%%");
		if (columns->report->accumulated)
			put(columns, WIDTH_RUNNING_PERCENT, "cum. %%");
		if (columns->change)
			put(columns, WIDTH_CHANGE, "diff %%");
	}
	if (columns->report->debug_info)
		put(columns, WIDTH_LOCATION, "linenr info");
	if (columns->image)
		put(columns, WIDTH_FILE, "image name");
	if (columns->application)
		put(columns, WIDTH_FILE, "app name");
	put(columns, 0, "symbol name");
	end_line(columns);
}

SymbolColumns symbol_columns_start(const SymbolRows *rows, bool change, FILE *out)
{
	const OldReport *report = rows->report;
	SymbolColumns columns = { report,
				  out,
				  rows->classes.count,
				  .address = report->show_address || report->details,
				  .change = change,
				  .address_digits = 8 };
	SymbolRow **all = (SymbolRow **)rows->rows->pdata;
	for (size_t i = 0; i < rows->rows->len; i++) {
		columns.image |= !g_str_equal(all[i]->image, all[0]->image);
		columns.application |= !g_str_equal(all[i]->application, all[0]->application);
		if (all[i]->address > UINT32_MAX)
			columns.address_digits = 16;
	}
	if (!report->no_header) {
		classes_heading(&rows->classes, out);
		put_heading(&columns);
	}
	return columns;
}

static void put_change(SymbolColumns *columns, double change)
{
	if (isinf(change))
		put(columns, WIDTH_CHANGE, "%s", change > 0 ? "+++" : "---");
	else if (change == 0)
		put(columns, WIDTH_CHANGE, "%s", old_percent(0, 0).text);
	else
		put(columns, WIDTH_CHANGE, "%+7.4f", change);
}

static void put_class(SymbolColumns *columns, const SymbolLine *line, uint32_t column)
{
	uint64_t running = line->running[column] += line->counts[column];
	put(columns, WIDTH_COUNT, "%" PRIu64, line->counts[column]);
	if (columns->report->accumulated)
		put(columns, WIDTH_RUNNING_COUNT, "%" PRIu64, running);
	put(columns, WIDTH_PERCENT, "%s",
	    old_percent(line->counts[column], line->wholes[column]).text);
	if (columns->report->accumulated)
		put(columns, WIDTH_RUNNING_PERCENT, "%s",
		    old_percent(running, line->wholes[column]).text);
	if (columns->change)
		put_change(columns, line->changes[column]);
}

void symbol_columns_put(SymbolColumns *columns, const SymbolLine *line)
{
	const SymbolRow *row = line->row;
	bool whole = columns->report->long_filenames;
	columns->padding = line->indented ? 2 : 0;
	if (columns->address)
		put(columns, columns->address_digits + 1, "%0*" PRIx64, columns->address_digits,
		    row->address);
	for (uint32_t i = 0; i < columns->class_count; i++)
		put_class(columns, line, i);
	if (columns->report->debug_info && row->file)
		put(columns, WIDTH_LOCATION, "%s:%u", old_file_name(row->file, whole), row->line);
	else if (columns->report->debug_info)
		put(columns, WIDTH_LOCATION, "(no location information)");
	if (row->name && columns->image)
		put(columns, WIDTH_FILE, "%s", old_file_name(row->image, whole));
	if (row->name && columns->application)
		put(columns, WIDTH_FILE, "%s", old_file_name(row->application, whole));
	if (row->name)
		put(columns, 0, "%s%s", row->name, line->suffix ? line->suffix : "");
	end_line(columns);
}
