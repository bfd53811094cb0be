#include "tools/profile/intern_table.h"

#define XXH_INLINE_ALL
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

/*
 * A slot holds an index plus one in the bits of the mask, and more of the hash in those above, so
 * that a search seldom has to fetch an item that is not the one.
 */
typedef struct {
	size_t at;
	uint32_t tag;
} Probe;

static Probe probe_for(const InternTable *table, const void *key)
{
	uint64_t hash = XXH3_64bits(key, table->key_size);
	size_t mask = table->slot_count - 1;
	return (Probe){ hash & mask, (hash >> 32) & ~mask };
}

static void grow(InternTable *table)
{
	table->slot_count = MAX(2 * table->slot_count, FIRST_SLOT_COUNT);
	g_free(table->slots);
	table->items = g_realloc_n(table->items, table->slot_count / 2, table->item_size);
	table->slots = g_new0(uint32_t, table->slot_count);
	for (uint32_t i = 0; i < table->count; i++) {
		Probe probe = probe_for(table, intern_table_item(table, i));
		while (table->slots[probe.at])
			probe.at = (probe.at + 1) & (table->slot_count - 1);
		table->slots[probe.at] = probe.tag | (i + 1);
	}
}

uint32_t intern_table_add(InternTable *table, const void *key)
{
	if (table->count == table->slot_count / 2)
		grow(table);
	size_t mask = table->slot_count - 1;
	Probe probe = probe_for(table, key);
	for (uint32_t slot; (slot = table->slots[probe.at]); probe.at = (probe.at + 1) & mask) {
		uint32_t index = (slot & mask) - 1;
		if ((slot & ~mask) == probe.tag &&
		    memcmp(intern_table_item(table, index), key, table->key_size) == 0)
			return index;
	}
	char *item = intern_table_item(table, table->count);
	memcpy(item, key, table->key_size);
	memset(item + table->key_size, 0, table->item_size - table->key_size);
	table->slots[probe.at] = probe.tag | (table->count + 1);
	return table->count++;
}

void intern_table_put(InternTable *table, const void *item)
{
	uint32_t index = intern_table_add(table, item);
	memcpy(intern_table_item(table, index), item, table->item_size);
}

size_t intern_table_size(const InternTable *table)
{
	return table->count * table->item_size + table->slot_count * sizeof *table->slots;
}
