/*
 * Reads little-endian binary input within its bounds. A read past the end gives zero, empties the
 * cursor and sets `failed`, which stays set: read a whole record, then check once.
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
	const uint8_t *at;
	const uint8_t *end;
	bool failed;
} Cursor;

static inline Cursor cursor_over(const void *data, size_t size)
{
	const uint8_t *start = data ? data : "";
	return (Cursor){ .at = start, .end = start + size };
}

static inline size_t cursor_left(const Cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

/* Also for a caller that finds a value wrong. */
static inline void cursor_fail(Cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

/* The next `size` bytes, in place, or NULL. */
static inline const uint8_t *cursor_bytes(Cursor *cursor, uint64_t size)
{
	if (cursor->failed || size > cursor_left(cursor)) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return cursor->at - size;
}

static inline void cursor_skip(Cursor *cursor, uint64_t size)
{
	cursor_bytes(cursor, size);
}

/* The next `size` bytes as a cursor of their own. Both fail when there are too few. */
static inline Cursor cursor_take(Cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor_bytes(cursor, size);
	Cursor part = cursor_over(start, start ? size : 0);
	part.failed = !start;
	return part;
}

/* An integer of `size` bytes, at most 8. */
static inline uint64_t cursor_unsigned(Cursor *cursor, size_t size)
{
	uint64_t value = 0;
	const uint8_t *bytes = cursor_bytes(cursor, size <= sizeof value ? size : UINT64_MAX);
	if (bytes)
		memcpy(&value, bytes, size);
	return le64toh(value);
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
	return (uint8_t)cursor_unsigned(cursor, 1);
}

static inline uint16_t cursor_u16(Cursor *cursor)
{
	return (uint16_t)cursor_unsigned(cursor, 2);
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
	return (uint32_t)cursor_unsigned(cursor, 4);
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
	return cursor_unsigned(cursor, 8);
}

/* LEB128 of at most ten bytes. `bits` is how many it held. */
static inline uint64_t cursor_leb128(Cursor *cursor, unsigned *bits)
{
	uint64_t value = 0;
	for (*bits = 0; *bits < 64 && cursor->at < cursor->end;) {
		uint8_t byte = *cursor->at++;
		value |= (uint64_t)(byte & 0x7f) << *bits;
		*bits += 7;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline uint64_t cursor_uleb128(Cursor *cursor)
{
	unsigned bits;
	return cursor_leb128(cursor, &bits);
}

static inline int64_t cursor_sleb128(Cursor *cursor)
{
	unsigned bits;
	uint64_t value = cursor_leb128(cursor, &bits);
	if (value && bits < 64 && value >> (bits - 1))
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}

/* A string that ends in NUL, in place; "" on failure. */
static inline const char *cursor_string(Cursor *cursor)
{
	const uint8_t *nul = memchr(cursor->at, 0, cursor_left(cursor));
	const uint8_t *text =
		cursor_bytes(cursor, nul ? (size_t)(nul - cursor->at) + 1 : UINT64_MAX);
	return text ? (const char *)text : "";
}
