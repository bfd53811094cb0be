#include "libevents/access.h"
#include "libevents/internal/failure.h"
#include "libevents/internal/ring_state.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	LARGEST_RING = 1 << 30,
	LARGEST_RECORD = 1 << 16
};

static void explain_mapping_failure(size_t size, TallyError *error)
{
	if (errno == ENOMEM) {
		fail_as(error, TALLY_ERROR_LOCKED_MEMORY, ENOMEM,
			"the kernel has no room for a ring of %zu KiB", size / 1024);
	} else if (errno == EPERM) {
		TallyAccess access = { .size = sizeof access };
		tally_access_read(&access);
		fail_as(error, TALLY_ERROR_LOCKED_MEMORY, EPERM,
			"cannot lock another %zu KiB for a ring: ulimit -l (%" PRIu64
			" KiB) and kernel.perf_event_mlock_kb allow %" PRIu64
			" KiB, shared with this user's other profilers\n"
			"Raise ulimit -l, or run it with CAP_IPC_LOCK.",
			size / 1024, access.memlock_limit / 1024, access.ring_bytes / 1024);
	} else {
		fail_errno(error, "cannot map a ring of %zu KiB", size / 1024);
	}
}

TallyRing *tally_ring_open(const TallyCounter *counter, size_t bytes, TallyError *error)
{
	if (bytes > LARGEST_RING) {
		fail_invalid(error, "a ring holds at most 1 GiB");
		return NULL;
	}
	size_t page = getpagesize(), size = page;
	while (size < bytes)
		size *= 2;
	TallyRing *ring = malloc(sizeof *ring + LARGEST_RECORD);
	if (!ring) {
		fail_memory(error);
		return NULL;
	}
	int fd = tally_counter_fd(counter);
	uint8_t *mapping = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (mapping == MAP_FAILED) {
		explain_mapping_failure(size, error);
		free(ring);
		return NULL;
	}
	*ring = (TallyRing){ .fd = fd,
			     .control = (struct perf_event_mmap_page *)mapping,
			     .data = mapping + page,
			     .size = size,
			     .joined = (uint8_t *)(ring + 1),
			     .layout = tally_counter_attr(counter) };
	return ring;
}

void tally_ring_close(TallyRing *ring)
{
	if (ring)
		munmap(ring->control, getpagesize() + ring->size);
	free(ring);
}

bool tally_ring_add(TallyRing *ring, const TallyCounter *counter, TallyError *error)
{
	return ioctl(tally_counter_fd(counter), PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0 ||
	       fail_errno(error, "cannot send a counter's records to another's ring");
}

int tally_ring_fd(const TallyRing *ring)
{
	return ring->fd;
}

size_t tally_ring_size(const TallyRing *ring)
{
	return ring->size;
}

static uint64_t kernel_head(const TallyRing *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

size_t tally_ring_unread(const TallyRing *ring)
{
	return kernel_head(ring) - ring->tail;
}

const struct perf_event_header *tally_ring_peek(TallyRing *ring)
{
	if (ring->peeked)
		return ring->peeked;
	if (ring->tail == ring->head && (ring->head = kernel_head(ring)) == ring->tail) {
		tally_ring_release(ring);
		return NULL;
	}
	size_t offset = ring->tail & (ring->size - 1);
	const struct perf_event_header *record = (const void *)(ring->data + offset);
	size_t before_end = ring->size - offset;
	if (record->size > before_end) {
		memcpy(ring->joined, record, before_end);
		memcpy(ring->joined + before_end, ring->data, record->size - before_end);
		record = (const void *)ring->joined;
	}
	return ring->peeked = record;
}

void tally_ring_consume(TallyRing *ring)
{
	if (!ring->peeked)
		return;
	ring->tail += ring->peeked->size;
	ring->peeked = NULL;
	if (ring->tail - ring->released >= ring->size / 8)
		tally_ring_release(ring);
}

void tally_ring_release(TallyRing *ring)
{
	if (ring->released == ring->tail)
		return;
	ring->released = ring->tail;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
