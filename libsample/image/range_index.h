/*
 * Ranges of addresses, each with a value that the caller chooses. They are sorted in linear time,
 * and then found by binary search.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	RANGE_MAX_SIZE = (1 << 28) - 1,
	RANGE_INDEX_MAX_COUNT = 1 << 21,
	RANGE_INDEX_REACH = 64,
};

typedef struct {
	uint64_t start;
	uint32_t size : 28;
	uint32_t flags : 4; /* these and `value` mean what the caller wants */
	uint32_t value;
} Range;

/* All zero is an empty index. */
typedef struct {
	Range *ranges;
	size_t count;
	size_t capacity;
} RangeIndex;

/* Addresses in ascending order, such as the only ones that an index will be asked about. */
typedef struct {
	const uint64_t *at;
	size_t count;
} Addresses;

/* Compares two uint64_t, for sorting. */
int addresses_compare(const void *left, const void *right);
/* How many of them lie before `address`. */
size_t addresses_before(Addresses addresses, uint64_t address);
/* Whether any of them lies in [start, start + size). */
bool addresses_any_within(Addresses addresses, uint64_t start, uint64_t size);

/* Ranges past RANGE_INDEX_MAX_COUNT are dropped. */
void range_index_add(RangeIndex *index, Range range);
/* Call it after the last addition. Ranges with the same start keep their order. */
void range_index_sort(RangeIndex *index);
void range_index_clear(RangeIndex *index);

/* How many ranges start at or before `address`. */
size_t range_index_rank(const RangeIndex *index, uint64_t address);
/*
 * Of the ranges that hold `address`, the one that starts last; or NULL. It looks at most
 * RANGE_INDEX_REACH ranges back.
 */
const Range *range_index_find(const RangeIndex *index, uint64_t address);

/* The heap that it takes, in bytes. */
static inline size_t range_index_memory(const RangeIndex *index)
{
	return index->capacity * sizeof(Range);
}

static inline bool range_holds(const Range *range, uint64_t address)
{
	return address - range->start < range->size;
}
