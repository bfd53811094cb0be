/* The anonymous mappings that a program makes itself. Those of its allocator are its heap. */
#include "daemon/alloc/marks.h"
#include "daemon/alloc/next.h"
#include "daemon/alloc/sampling.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
	MAX_RANGES = 1024
};

/* A slot of `ranges`, which is unused while `end` is 0. */
typedef struct {
	_Atomic uintptr_t start, end;
	bool is_sampled;
} Range;

typedef enum {
	FOUND_MAPPING = 1 << 0,
	FOUND_SAMPLED = 1 << 1,
} Found;

/* The program's anonymous mappings. Once they have overflowed this, every unmapping is reported. */
static Range ranges[MAX_RANGES];
static _Atomic size_t range_count;

static size_t in_pages(size_t size)
{
	size_t page = (size_t)getpagesize();
	return (size + page - 1) & -page;
}

static void add_range(uintptr_t start, uintptr_t end, bool is_sampled)
{
	size_t index = 0;
	for (uintptr_t unused = 0; index < MAX_RANGES; index++, unused = 0)
		if (!ranges[index].end &&
		    atomic_compare_exchange_strong(&ranges[index].end, &unused, end))
			break;
	if (index < MAX_RANGES) {
		ranges[index].is_sampled = is_sampled;
		ranges[index].start = start;
	}
	for (size_t count = range_count; count <= index;)
		if (atomic_compare_exchange_weak(&range_count, &count, index + 1))
			break;
}

/* A range with a hole in it is kept whole. */
static Found remove_range(uintptr_t start, uintptr_t end)
{
	size_t count = range_count;
	Found found = count > MAX_RANGES ? FOUND_SAMPLED : 0;
	for (Range *range = ranges; range < ranges + count && range < ranges + MAX_RANGES;
	     range++) {
		/* Another thread may be giving the slot to another range. */
		uintptr_t high = range->end, low = range->start;
		if (!low || start >= high || end <= low || range->end != high)
			continue;
		found |= FOUND_MAPPING | (range->is_sampled ? FOUND_SAMPLED : 0);
		if (start <= low && end >= high) {
			range->start = 0;
			range->end = 0;
		} else if (start <= low) {
			range->start = end;
		} else if (end >= high) {
			range->end = start;
		}
	}
	return found;
}

/* Forgets a range, and reports it if it was sampled. False if no anonymous mapping was there. */
static bool unmapping(const void *address, size_t size)
{
	uintptr_t start = (uintptr_t)address;
	size = in_pages(size);
	Found found = size && in_pages(start) == start ? remove_range(start, start + size) : 0;
	if (found & FOUND_SAMPLED) {
		sampling_note_free(address);
		mark_send(WATCH_PLAIN,
			  (Mark){ .kind = MARK_UNMAP, .address = start, .size = size });
	}
	return found & FOUND_MAPPING;
}

/* Even a mapping that is not sampled is listed, so that mremap() can tell that it is anonymous. */
static void mapped(const void *address, size_t size, const void *caller)
{
	size = in_pages(size);
	uint64_t weight = sampling_skips(size) ? 0 : sampling_weigh(address, size, caller);
	add_range((uintptr_t)address, (uintptr_t)address + size, weight);
	if (weight)
		mark_send(WATCH_WITH_STACK,
			  (Mark){ MARK_MAPPING, (uintptr_t)address, size, weight });
}

EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *address = NEXT(mmap)(wanted, size, protection, flags, fd, offset);
	const void *caller = __builtin_return_address(0);
	if (address == MAP_FAILED || next_is_allocator(caller))
		return address;
	if (flags & MAP_FIXED)
		unmapping(address, size);
	if (flags & MAP_ANONYMOUS && protection != PROT_NONE)
		mapped(address, size, caller);
	return address;
}

EXPORTED __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORTED int munmap(void *address, size_t size)
{
	unmapping(address, size);
	return NEXT(munmap)(address, size);
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	void *wanted = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
	va_end(rest);
	bool is_anonymous = unmapping(old, old_size);
	void *address = NEXT(mremap)(old, old_size, size, flags, wanted);
	if (address != MAP_FAILED && wanted)
		unmapping(address, size);
	if (address != MAP_FAILED && is_anonymous)
		mapped(address, size, __builtin_return_address(0));
	return address;
}
