/* Tells the recorder of sampled blocks of the heap, and of their frees. It takes no locks. */
#pragma once

#include "daemon/alloc/sampling.h"

enum {
	PAGE_GROUPS = 1 << 16
};

/* How many sampled blocks start in each group of pages, so that most frees need look no further. */
extern uint16_t blocks_in_group[PAGE_GROUPS];

static inline uint16_t *group_of(const void *block)
{
	return &blocks_in_group[((uintptr_t)block >> 12) % PAGE_GROUPS];
}

/*
 * The slow path of blocks_allocated(), which reports the block if it is sampled. Returns `block`.
 */
void *blocks_sample(void *block, size_t size, const void *caller);
/* Reports the free of a block if it was sampled, and stops following it. */
void blocks_remove(const void *block);

/*
 * Counts an allocation and returns `block`, which may be NULL. Call it directly from the function
 * that the program called, since it takes that function's return address.
 */
static inline __attribute__((always_inline)) void *blocks_allocated(void *block, size_t size)
{
	return sampling_skips(size) ? block
				    : blocks_sample(block, size, __builtin_return_address(0));
}

static inline bool blocks_may_hold(const void *block)
{
	return __builtin_expect(__atomic_load_n(group_of(block), __ATOMIC_RELAXED), 0);
}

/* Call it before the real free(), after which another thread may be given the same address. */
static inline void blocks_freeing(const void *block)
{
	if (blocks_may_hold(block))
		blocks_remove(block);
}
