/*
 * Maps a pair of numbers to an id other than 0. It is looked into for every frame of every sample,
 * so keys lie in the slots themselves: one cache line a lookup, and no allocation for an entry.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
	uint64_t major;
	uint32_t minor;
	uint32_t id; /* 0 while the slot is free */
} IdSlot;

typedef struct {
	IdSlot *slots;
	size_t mask;
	size_t count;
} IdMap;

IdMap id_map_start(void);
void id_map_clear(IdMap *map);

static inline size_t id_map_hash(uint64_t major, uint32_t minor)
{
	uint64_t mixed = (major ^ major >> 29 ^ (uint64_t)minor << 40) * 0x9e3779b97f4a7c15;
	return (mixed ^ mixed >> 21) >> 20;
}

static inline void id_map_prefetch(const IdMap *map, uint64_t major, uint32_t minor)
{
	__builtin_prefetch(&map->slots[id_map_hash(major, minor) & map->mask]);
}

/* The key's slot, or the free one that id_map_fill() takes for it. */
static inline IdSlot *id_map_find(const IdMap *map, uint64_t major, uint32_t minor)
{
	for (size_t at = id_map_hash(major, minor);; at++) {
		IdSlot *slot = &map->slots[at & map->mask];
		if (!slot->id || (slot->major == major && slot->minor == minor))
			return slot;
	}
}

/* Slots found earlier are no longer valid after it. */
void id_map_fill(IdMap *map, IdSlot *free_slot, IdSlot entry);
