/* Wraps malloc() and its relatives, to count what they allocate and free. */
#include "daemon/alloc/blocks.h"
#include "daemon/alloc/next.h"

EXPORTED void *malloc(size_t size)
{
	return blocks_allocated(NEXT(malloc)(size), size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	return blocks_allocated(NEXT(calloc)(count, size), count * size);
}

/* If it fails, the old block is no longer followed: that can hide a leak, but never invent one. */
EXPORTED void *realloc(void *block, size_t size)
{
	blocks_freeing(block);
	return blocks_allocated(NEXT(realloc)(block, size), size);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
	int error = NEXT(posix_memalign)(block, alignment, size);
	if (!error)
		blocks_allocated(*block, size);
	return error;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	return blocks_allocated(NEXT(aligned_alloc)(alignment, size), size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	return blocks_allocated(NEXT(memalign)(alignment, size), size);
}

EXPORTED void *valloc(size_t size)
{
	return blocks_allocated(NEXT(valloc)(size), size);
}

EXPORTED void *pvalloc(size_t size)
{
	return blocks_allocated(NEXT(pvalloc)(size), size);
}

/* Kept out of line, so that the usual path of free() saves no registers. */
static __attribute__((noinline)) void free_slowly(void *block)
{
	blocks_freeing(block);
	NEXT(free)(block);
}

EXPORTED void free(void *block)
{
	if (blocks_may_hold(block) || !next.free)
		free_slowly(block);
	else
		next.free(block);
}
