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

void *blocks_sample(void *block, size_t size, const void *caller);
void blocks_remove(const void *block);

/* For the function that the program called. Gives `block`, which may be NULL. */
static inline __attribute__((always_inline)) void *blocks_allocated(void *block, size_t size)
{
	return sampling_passes(size) ? block
				     : blocks_sample(block, size, __builtin_return_address(0));
}

static inline bool blocks_may_hold(const void *block)
{
	return __builtin_expect(__atomic_load_n(group_of(block), __ATOMIC_RELAXED), 0);
}

/* Call it before the allocator can give that address to another thread. */
static inline void blocks_freeing(const void *block)
{
	if (blocks_may_hold(block))
		blocks_remove(block);
}
