/*
 * A cache that user space writes and the BPF program reads, with no system call and no lock. Blobs
 * follow each other round a ring, so the oldest is evicted first. A blob is known by its position,
 * the count of bytes written before it. A reader may trust what it has read from a blob only if
 * arena_is_live() is still true afterwards.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	ARENA_SIZE = 4 << 20,
	ARENA_ALIGNMENT = 32, /* of blobs, and the most that a reader takes at once */
	ARENA_MAX_BLOB = ARENA_SIZE / 4,
	ARENA_BUCKET_BITS = 11,
	ARENA_WAYS = 4,
};

typedef struct {
	uint64_t key;
	uint64_t position;
} ArenaSlot;

/* It starts as zeroes. Each blob's key is also in the word before it. */
typedef struct {
	uint64_t head;
	uint64_t unused[7]; /* so that a bucket is one cache line */
	ArenaSlot buckets[1 << ARENA_BUCKET_BITS][ARENA_WAYS];
	uint8_t bytes[ARENA_SIZE + ARENA_ALIGNMENT];
} Arena;

static inline uint64_t arena_hash(uint64_t key, unsigned bits)
{
	return key * 0x9e3779b97f4a7c15 >> (64 - bits);
}

static inline const void *arena_at(const Arena *arena, uint64_t position)
{
	return &arena->bytes[position % ARENA_SIZE];
}

static inline bool arena_is_live(const Arena *arena, uint64_t position)
{
	return position &&
	       *(const volatile uint64_t *)&arena->head - position <= ARENA_SIZE - ARENA_ALIGNMENT;
}

/* The position of the blob with `key`, or 0 if there is none. No key is 0. */
static inline uint64_t arena_find(const Arena *arena, uint64_t key)
{
	const ArenaSlot *bucket = arena->buckets[arena_hash(key, ARENA_BUCKET_BITS)];
	uint64_t position = 0;
	for (int way = 0; way < ARENA_WAYS && !position; way++)
		if (bucket[way].key == key)
			position = bucket[way].position;
	/* The writer may have been giving the slot to another key while it was read. */
	if (*(const uint64_t *)arena_at(arena, position - sizeof key) != key)
		return 0;
	return arena_is_live(arena, position) ? position : 0;
}

/*
 * Only one thread may call it. It replaces any blob with that key, and ignores a blob above
 * ARENA_MAX_BLOB.
 */
void arena_put(Arena *arena, uint64_t key, const void *blob, uint64_t size);
