#include "libsample/store/encode/id_map.h"

enum {
	FIRST_SLOT_COUNT = 1024,
	/* Smaller maps are kept half empty, for speed; larger ones fuller, for memory. */
	LARGE_SLOT_COUNT = 65536,
};

IdMap id_map_start(void)
{
	return (IdMap){ g_new0(IdSlot, FIRST_SLOT_COUNT), .mask = FIRST_SLOT_COUNT - 1 };
}

void id_map_clear(IdMap *map)
{
	g_clear_pointer(&map->slots, g_free);
}

static void grow(IdMap *map)
{
	g_autofree IdSlot *old = map->slots;
	size_t old_count = map->mask + 1;
	map->slots = g_new0(IdSlot, 2 * old_count);
	map->mask = 2 * old_count - 1;
	for (size_t i = 0; i < old_count; i++)
		if (old[i].id)
			*id_map_find(map, old[i].major, old[i].minor) = old[i];
}

void id_map_fill(IdMap *map, IdSlot *free_slot, IdSlot entry)
{
	*free_slot = entry;
	if (++map->count > map->mask / 4 * (map->mask + 1 < LARGE_SLOT_COUNT ? 2 : 3))
		grow(map);
}
