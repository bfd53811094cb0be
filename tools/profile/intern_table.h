/* An array of fixed-size items, in which no two begin with the same key. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	void *items; /* moves as it grows */
	uint32_t count;
	size_t item_size;
	size_t key_size;
	uint32_t *slots; /* 0 when empty; twice as many as there is room for items */
	size_t slot_count;
} InternTable;

/* Keys are compared as bytes, so their padding must be zero. */
InternTable intern_table_make(size_t item_size, size_t key_size);
void intern_table_clear(InternTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InternTable, intern_table_clear)

/* The index of the item with this key. A new item is the key and then zeros. */
uint32_t intern_table_add(InternTable *table, const void *key);
/* Adds the item's key if need be, and then overwrites the stored item with all of `item`. */
void intern_table_put(InternTable *table, const void *item);

/* The bytes of memory that it uses. */
size_t intern_table_size(const InternTable *table);

static inline void *intern_table_item(const InternTable *table, uint32_t index)
{
	return (char *)table->items + index * table->item_size;
}
