#include "libsample/store/format/radix.h"

#include <string.h>

enum {
	DIGIT_BITS = 9,
	DIGITS = 1 << DIGIT_BITS,
};

typedef struct {
	uint64_t key;
	size_t index;
} Entry;

static void sort_by_digit(const Entry *from, Entry *to, size_t count, unsigned shift)
{
	uint32_t starts[DIGITS + 1] = { 0 };
	for (size_t i = 0; i < count; i++)
		starts[(from[i].key >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

/* Follows each cycle of the permutation, so that no second copy of the elements is needed. */
static void permute(char *elements, size_t size, Entry *order, size_t count)
{
	g_autofree char *held = g_malloc(size);
	for (size_t start = 0; start < count; start++) {
		if (order[start].index == start)
			continue;
		memcpy(held, elements + start * size, size);
		for (size_t to = start; order[to].index != to;) {
			size_t from = order[to].index;
			memcpy(elements + to * size, from == start ? held : elements + from * size,
			       size);
			order[to].index = to;
			to = from;
		}
	}
}

void radix_sort(void *elements, size_t count, size_t size, SortKey *const *keys, size_t key_count)
{
	g_autofree Entry *order = g_new(Entry, count);
	g_autofree Entry *spare = g_new(Entry, count);
	for (size_t i = 0; i < count; i++)
		order[i].index = i;
	for (size_t k = 0; k < key_count; k++) {
		uint64_t varying = 0;
		for (size_t i = 0; i < count; i++) {
			order[i].key = keys[k]((char *)elements + order[i].index * size);
			varying |= order[i].key ^ order[0].key;
		}
		while (varying) {
			unsigned shift = __builtin_ctzll(varying);
			sort_by_digit(order, spare, count, shift);
			varying &= ~((uint64_t)(DIGITS - 1) << shift);
			Entry *sorted = spare;
			spare = order;
			order = sorted;
		}
	}
	permute(elements, size, order, count);
}
