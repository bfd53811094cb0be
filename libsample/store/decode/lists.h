/* Many short lists of ids that only grow, found by number, in one block of memory. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
	uint32_t start;
	uint32_t length;
	uint32_t first; /* a copy of the item that is asked for most, to spare a fetch */
} List;

typedef struct {
	GArray *lists; /* List */
	GArray *items; /* uint32_t */
} Lists;

Lists lists_start(void);
void lists_clear(Lists *lists);

void lists_append(Lists *lists, uint32_t number, uint32_t item);

/* 0 when the list is not that long. */
static inline uint32_t lists_item(const Lists *lists, uint32_t number, uint64_t rank)
{
	if (number >= lists->lists->len)
		return 0;
	List list = g_array_index(lists->lists, List, number);
	if (rank == 0)
		return list.first;
	return rank < list.length ? g_array_index(lists->items, uint32_t, list.start + rank) : 0;
}
