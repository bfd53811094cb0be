/* Decodes what the walk copied of a code object. */
#include "daemon/runtimes/python/python.h"
#include "daemon/runtimes/trace_text.h"

static void add_row(GArray *lines, uint32_t place, int64_t line)
{
	LineRow row = { place, line > 0 && line <= INT32_MAX ? line : 0 };
	LineRow *last = lines->len ? &g_array_index(lines, LineRow, lines->len - 1) : NULL;
	if (last && last->place == place)
		*last = row;
	else if (!last || last->line != row.line)
		g_array_append_val(lines, row);
}

/* Each of these gives the place where the table ended. Up to 3.9, pairs say where lines change. */
static uint32_t decode_changes(Cursor table, int64_t line, GArray *lines)
{
	uint32_t place = 0;
	add_row(lines, place, line);
	while (cursor_left(&table) >= 2) {
		place += cursor_u8(&table);
		line += (int8_t)cursor_u8(&table);
		add_row(lines, place, line);
	}
	return place;
}

/* In 3.10, pairs give the length of a range and its line. A range without a line keeps the last. */
static uint32_t decode_ranges(Cursor table, int64_t line, GArray *lines)
{
	uint32_t place = 0;
	while (cursor_left(&table) >= 2) {
		uint8_t length = cursor_u8(&table);
		int8_t change = (int8_t)cursor_u8(&table);
		line += change == INT8_MIN ? 0 : change;
		add_row(lines, place, line);
		place += length;
	}
	return place;
}

static int64_t read_line_change(Cursor *table)
{
	enum {
		MORE = 64
	};
	uint64_t value = 0;
	uint8_t byte = MORE;
	for (unsigned shift = 0; byte & MORE && shift < 36; shift += 6) {
		byte = cursor_u8(table);
		value |= (uint64_t)(byte % MORE) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11, an entry starts with a byte that has its top bit set, a form and a length. */
static uint32_t decode_locations(Cursor table, int64_t line, GArray *lines)
{
	enum {
		START = 128,
		ONE_LINE = 10, /* and the next two, for a line that is 1 or 2 further */
		NO_COLUMNS = 13,
		LONG = 14,
	};
	uint32_t place = 0;
	while (cursor_left(&table)) {
		uint8_t first = cursor_u8(&table);
		unsigned form = first >> 3 & 15;
		if (first < START)
			continue; /* columns */
		if (form == NO_COLUMNS || form == LONG)
			line += read_line_change(&table);
		else if (form >= ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
		if (table.failed)
			break;
		add_row(lines, place, line);
		place += 2 * (first % 8 + 1);
	}
	return place;
}

bool python_function_decode(Cursor function, FunctionText *text)
{
	PythonFunction head;
	const uint8_t *bytes = cursor_bytes(&function, sizeof head);
	if (!bytes)
		return false;
	memcpy(&head, bytes, sizeof head);
	if (!trace_text_decode(&function, head.name, text->name) ||
	    !trace_text_decode(&function, head.file, text->file))
		return false;
	Cursor table = cursor_take(&function, head.lines.size);
	text->first_line = head.first_line <= INT32_MAX ? head.first_line : 0;
	uint32_t end =
		(head.minor <= 9    ? decode_changes
		 : head.minor == 10 ? decode_ranges
				    : decode_locations)(table, text->first_line, text->lines);
	if (head.lines.is_cut)
		add_row(text->lines, end, 0);
	return !table.failed && text->name->len > 0;
}
