#include "libsample/store/decode/lists.h"

#include <stdbool.h>
#include <string.h>

Lists lists_start(void)
{
	return (Lists){ g_array_new(false, true, sizeof(List)),
			g_array_new(false, false, sizeof(uint32_t)) };
}

void lists_clear(Lists *lists)
{
	g_clear_pointer(&lists->lists, g_array_unref);
	g_clear_pointer(&lists->items, g_array_unref);
}

void lists_append(Lists *lists, uint32_t number, uint32_t item)
{
	if (number >= lists->lists->len)
		g_array_set_size(lists->lists, number + 1);
	List *list = &g_array_index(lists->lists, List, number);

	/*
	 * A list's room is a power of two. When that is full it moves to the end, with twice as
	 * much.
	 */
	if ((list->length & (list->length - 1)) == 0) {
		uint32_t start = lists->items->len;
		uint32_t *items =
			(uint32_t *)g_array_set_size(lists->items, start + MAX(2 * list->length, 1))
				->data;
		memcpy(items + start, items + list->start, list->length * sizeof *items);
		list->start = start;
	}
	if (!list->length)
		list->first = item;
	g_array_index(lists->items, uint32_t, list->start + list->length++) = item;
}
