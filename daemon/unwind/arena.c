#include "daemon/unwind/arena.h"

#include <string.h>

static ArenaSlot *slot_for(Arena *arena, uint64_t key)
{
	ArenaSlot *bucket = arena->buckets[arena_hash(key, ARENA_BUCKET_BITS)], *oldest = bucket;
	for (int way = 0; way < ARENA_WAYS; way++) {
		if (bucket[way].key == key)
			return &bucket[way];
		if (bucket[way].position < oldest->position)
			oldest = &bucket[way];
	}
	return oldest;
}

void arena_put(Arena *arena, uint64_t key, const void *blob, uint64_t size)
{
	if (size > ARENA_MAX_BLOB)
		return;
	uint64_t start = arena->head;
	uint64_t span = ((size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT + 1) * ARENA_ALIGNMENT;
	if (start % ARENA_SIZE + span > ARENA_SIZE)
		start += ARENA_SIZE - start % ARENA_SIZE;

	/* Readers must learn of an eviction before they can see its bytes change. */
	__atomic_store_n(&arena->head, start + span, __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	uint8_t *copy = &arena->bytes[start % ARENA_SIZE + ARENA_ALIGNMENT];
	memcpy(copy - sizeof key, &key, sizeof key);
	memcpy(copy, blob, size);

	ArenaSlot *slot = slot_for(arena, key);
	__atomic_store_n(&slot->position, start + ARENA_ALIGNMENT, __ATOMIC_RELEASE);
	__atomic_store_n(&slot->key, key, __ATOMIC_RELEASE);
}
