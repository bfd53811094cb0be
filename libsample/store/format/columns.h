/*
 * The content of a chunk: columns of bytes, each holding values of one sort so that they compress
 * well. Numbers are LEB128, signed ones zigzagged first, and strings end in NUL.
 */
#pragma once

#include "libsample/image/cursor.h"
#include "libsample/store/format/layout.h"

#include <glib.h>

/* For writing. Starts zeroed; use column() to reach one. */
typedef struct {
	GString *bytes[MAX_COLUMNS];
} Columns;

void columns_clear(Columns *columns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Columns, columns_clear)
size_t columns_size(const Columns *columns);

static inline GString *column(Columns *columns, unsigned index)
{
	if (!columns->bytes[index])
		columns->bytes[index] = g_string_new(NULL);
	return columns->bytes[index];
}

static inline void put_byte(Columns *columns, unsigned index, uint8_t value)
{
	g_string_append_c(column(columns, index), (char)value);
}

static inline void append_number(GString *bytes, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		g_string_append_c(bytes, (char)(value | 0x80));
	g_string_append_c(bytes, (char)value);
}

static inline void put_number(Columns *columns, unsigned index, uint64_t value)
{
	append_number(column(columns, index), value);
}

/* `value` is a difference computed in unsigned arithmetic, where it wraps and cannot overflow. */
static inline void put_signed(Columns *columns, unsigned index, uint64_t value)
{
	put_number(columns, index, value << 1 ^ -(value >> 63));
}

/* The low byte goes to one column and the rest to the next, as their statistics differ. */
static inline void put_split(Columns *columns, unsigned low, uint32_t value)
{
	put_byte(columns, low, (uint8_t)value);
	put_number(columns, low + 1, value >> 8);
}

/* NULL is written as "". */
static inline void put_string(Columns *columns, unsigned index, const char *text, size_t max_length)
{
	if (text)
		g_string_append_len(column(columns, index), text, strnlen(text, max_length));
	put_byte(columns, index, 0);
}

/* For reading. A column that the chunk lacks is empty. */
typedef struct {
	Cursor in[MAX_COLUMNS];
} Cursors;

bool cursors_failed(const Cursors *cursors);

static inline uint64_t take_number(Cursors *cursors, unsigned index)
{
	return cursor_uleb128(&cursors->in[index]);
}

/* For a column that older files lack. */
static inline uint64_t take_number_or(Cursors *cursors, unsigned index, uint64_t fallback)
{
	return cursor_left(&cursors->in[index]) ? take_number(cursors, index) : fallback;
}

static inline uint64_t take_signed(Cursors *cursors, unsigned index)
{
	uint64_t value = take_number(cursors, index);
	return value >> 1 ^ -(value & 1);
}

static inline uint64_t take_split(Cursors *cursors, unsigned low)
{
	return cursor_u8(&cursors->in[low]) | take_number(cursors, low + 1) << 8;
}

/* In place, and NULL for "". One longer than `max_length` fails the cursor. */
static inline const char *take_string(Cursors *cursors, unsigned index, size_t max_length)
{
	Cursor *cursor = &cursors->in[index];
	size_t left = cursor_left(cursor);
	const char *text = cursor_string(cursor);
	if (left - cursor_left(cursor) > max_length + 1)
		cursor_fail(cursor);
	return *text && !cursor->failed ? text : NULL;
}
