#include "tools/profile/intern_table.h"

#include <xxhash.h>

enum {
	FIRST_SLOT_COUNT = 16
};

InternTable intern_table_make(size_t item_size, size_t key_size)
{
	return (InternTable){ .item_size = item_size, .key_size = key_size };
}

void intern_table_clear(InternTable *table)
{
	g_free(table->items);
	g_free(table->slots);
	*table = intern_table_make(table->item_size, table->key_size);
}

/* The slot that holds `key`, or the empty one where it belongs. */
static uint32_t *find_slot(const InternTable *table, const void *key)
{
	size_t mask = table->slot_count - 1;
	size_t at = XXH3_64bits(key, table->key_size) & mask;
	while (table->slots[at] &&
	       memcmp(intern_table_item(table, table->slots[at] - 1), key, table->key_size) != 0)
		at = (at + 1) & mask;
	return &table->slots[at];
}

static void grow(InternTable *table)
{
	table->slot_count = MAX(2 * table->slot_count, FIRST_SLOT_COUNT);
	g_free(table->slots);
	table->items = g_realloc_n(table->items, table->slot_count / 2, table->item_size);
	table->slots = g_new0(uint32_t, table->slot_count);
	for (uint32_t i = 0; i < table->count; i++)
		*find_slot(table, intern_table_item(table, i)) = i + 1;
}

uint32_t intern_table_add(InternTable *table, const void *key)
{
	if (table->count == table->slot_count / 2)
		grow(table);
	uint32_t *slot = find_slot(table, key);
	if (!*slot) {
		char *item = intern_table_item(table, table->count);
		memcpy(item, key, table->key_size);
		memset(item + table->key_size, 0, table->item_size - table->key_size);
		*slot = ++table->count;
	}
	return *slot - 1;
}
