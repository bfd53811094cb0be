#include "daemon/alloc/blocks.h"

#include "daemon/alloc/marks.h"

enum {
	BUCKET_BITS = 16,
	BUCKET_SLOTS = 8,
	SEARCHED_SLOTS = 2 * BUCKET_SLOTS,
};

uint16_t blocks_in_group[PAGE_GROUPS];
/* A hash set of the sampled blocks that have not been freed. */
static const void *slots[(BUCKET_SLOTS << BUCKET_BITS) + SEARCHED_SLOTS];

/* Swaps `before` for `after` in one of the slots that `block` hashes to. False if none has it. */
static bool replace(const void *block, const void *before, const void *after)
{
	uint64_t bucket = (uintptr_t)block * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS);
	const void **first = &slots[bucket * BUCKET_SLOTS];
	for (const void **slot = first; slot < first + SEARCHED_SLOTS; slot++) {
		const void *seen = __atomic_load_n(slot, __ATOMIC_RELAXED);
		if (seen == before &&
		    __atomic_compare_exchange_n(slot, &seen, after, false, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			return true;
	}
	return false;
}

void *blocks_sample(void *block, size_t size, const void *caller)
{
	uint64_t weight = block ? sampling_weigh(block, size, caller) : 0;
	if (!weight)
		return block;
	bool followed = replace(block, NULL, block);
	if (followed)
		__atomic_fetch_add(group_of(block), 1, __ATOMIC_RELAXED);
	mark_send(WATCH_WITH_STACK, (Mark){ followed ? MARK_BLOCK : MARK_UNFOLLOWED,
					    (uintptr_t)block, size, weight });
	return block;
}

void blocks_remove(const void *block)
{
	if (!block || !replace(block, block, NULL))
		return;
	__atomic_fetch_sub(group_of(block), 1, __ATOMIC_RELAXED);
	sampling_note_free(block);
	mark_send(WATCH_PLAIN, (Mark){ .kind = MARK_FREE, .address = (uintptr_t)block });
}
