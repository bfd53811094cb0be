#include "libsample/image/range_index.h"

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS
};

int addresses_compare(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
	return (a > b) - (a < b);
}

size_t addresses_before(Addresses addresses, uint64_t address)
{
	size_t low = 0;
	for (size_t high = addresses.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (addresses.at[middle] < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool addresses_any_within(Addresses addresses, uint64_t start, uint64_t size)
{
	size_t next = addresses_before(addresses, start);
	return next < addresses.count && addresses.at[next] - start < size;
}

void range_index_add(RangeIndex *index, Range range)
{
	if (index->count == RANGE_INDEX_MAX_COUNT)
		return;
	if (index->count == index->capacity) {
		index->capacity = MAX(256, 2 * index->capacity);
		index->ranges = g_renew(Range, index->ranges, index->capacity);
	}
	index->ranges[index->count++] = range;
}

static void sort_by_digit(const Range *from, Range *to, size_t count, unsigned shift)
{
	uint32_t places[DIGITS + 1] = { 0 };
	for (size_t i = 0; i < count; i++)
		places[(from[i].start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(from[i].start >> shift) % DIGITS]++] = from[i];
}

/* A radix sort: on a compiler's libraries, qsort would cost more than the rest of a recording. */
void range_index_sort(RangeIndex *index)
{
	index->capacity = index->count;
	index->ranges = g_renew(Range, index->ranges, index->count);

	uint64_t differing = 0;
	bool sorted = true;
	for (size_t i = 1; i < index->count; i++) {
		differing |= index->ranges[i].start ^ index->ranges[0].start;
		sorted &= index->ranges[i - 1].start <= index->ranges[i].start;
	}
	if (sorted)
		return;

	g_autofree Range *spare = g_new(Range, index->count);
	for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
		Range *from = index->ranges;
		sort_by_digit(from, spare, index->count, shift);
		index->ranges = spare;
		spare = from;
	}
}

void range_index_clear(RangeIndex *index)
{
	g_free(index->ranges);
	*index = (RangeIndex){ 0 };
}

size_t range_index_rank(const RangeIndex *index, uint64_t address)
{
	size_t low = 0, high = index->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (index->ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const Range *range_index_find(const RangeIndex *index, uint64_t address)
{
	size_t rank = range_index_rank(index, address);
	for (size_t back = 1; back <= MIN(rank, RANGE_INDEX_REACH); back++)
		if (range_holds(&index->ranges[rank - back], address))
			return &index->ranges[rank - back];
	return NULL;
}
