/*
 * Chooses the allocations to sample, and their weights. A thread's bytes are cut into windows, and
 * one byte of each is picked at random: the allocation that holds it stands for the whole window.
 * One as large as a window stands for itself. So the expected weight of each is its size.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	SAMPLING_WINDOW = 256 << 10
};

typedef struct {
	/* Bytes until the next pick, capped below a window so that large allocations stop too. */
	uint64_t before_pick;
	uint64_t beyond;     /* the bytes that the cap leaves out */
	uint64_t after_pick; /* bytes from the pick to the end of its window */
	uint64_t random;     /* 0 before the thread's first allocation */
	uint64_t stops;	     /* calls of sampling_weigh() */
} Sampling;

extern __thread Sampling sampling;

/* True if the allocation is passed over, as nearly all are. Give the rest to sampling_weigh(). */
static inline bool sampling_skips(size_t size)
{
	if (__builtin_expect(size > sampling.before_pick, false))
		return false;
	sampling.before_pick -= size;
	return true;
}

/* A Mark's weight, or 0 for no sample. `caller` is the address that the allocator returns to. */
uint64_t sampling_weigh(const void *block, size_t size, const void *caller);
/* Call it when a sampled block is freed. */
void sampling_note_free(const void *block);

/*
 * A value that changes whenever this thread's sampling counts an allocation of more than 0 bytes.
 */
static inline uint64_t sampling_position(void)
{
	return (sampling.stops << 32) + sampling.before_pick;
}
