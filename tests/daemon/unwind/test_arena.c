#include "daemon/unwind/arena.h"
#include "tests/unit.h"

#include <glib.h>

static uint64_t first_word(const Arena *arena, uint64_t key)
{
	uint64_t position = arena_find(arena, key);
	return position ? *(const uint64_t *)arena_at(arena, position) : 0;
}

TEST(later_blob_replaces_one_with_its_key)
{
	g_autofree Arena *arena = g_new0(Arena, 1);
	ck_assert_uint_eq(arena_find(arena, 7), 0);
	arena_put(arena, 7, &(uint64_t){ 1 }, 8);
	uint64_t first = arena_find(arena, 7);
	arena_put(arena, 7, &(uint64_t){ 2 }, 8);
	ck_assert_uint_eq(first_word(arena, 7), 2);
	ck_assert(arena_is_live(arena, first));
}

TEST(blob_above_the_limit_is_ignored)
{
	g_autofree Arena *arena = g_new0(Arena, 1);
	g_autofree char *blob = g_malloc0(ARENA_MAX_BLOB + 1);
	arena_put(arena, 7, blob, ARENA_MAX_BLOB + 1);
	ck_assert_uint_eq(arena_find(arena, 7), 0);
}

TEST(blobs_are_intact_until_evicted_oldest_first)
{
	enum {
		BLOBS = 3000,
		MAX_WORDS = 2048,
		SURELY_KEPT = ARENA_SIZE / (MAX_WORDS * 8 + 64) - 1
	};
	g_autofree Arena *arena = g_new0(Arena, 1);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t blob[MAX_WORDS], words[BLOBS + 1];
	for (uint64_t key = 1; key <= BLOBS; key++) {
		words[key] = g_rand_int_range(random, 1, MAX_WORDS);
		for (size_t i = 0; i < words[key]; i++)
			blob[i] = key;
		arena_put(arena, key, blob, words[key] * 8);

		uint64_t earlier = key - g_rand_int_range(random, 0, MIN(key, 700));
		uint64_t position = arena_find(arena, earlier);
		ck_assert(position || key - earlier >= SURELY_KEPT);
		const uint64_t *found = arena_at(arena, position);
		ck_assert(!position ||
			  (found[0] == earlier && found[words[earlier] - 1] == earlier));
	}
	ck_assert_uint_eq(arena_find(arena, 1), 0);
}
