#include "libevents/watch.h"

#include "libevents/internal/ring_state.h"
#include "libevents/internal/set_state.h"

#include <fcntl.h>
#include <string.h>

bool tally_counter_set_signal(const TallyCounterSet *set, int cpu, pid_t thread)
{
	for (size_t i = 0; i < set->count; i++) {
		int fd = tally_counter_fd(set->members[i].counter);
		if (set->members[i].cpu == cpu &&
		    (fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, thread }) != 0 ||
		     fcntl(fd, F_SETFL, O_ASYNC) != 0))
			return false;
	}
	return true;
}

const TallyRing *tally_counter_set_output(const TallyCounterSet *set, int cpu)
{
	return set->ring_owner ? tally_counter_set_ring(set->ring_owner, cpu) : NULL;
}

uint64_t tally_ring_position(const TallyRing *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

bool tally_ring_copy(const TallyRing *ring, uint64_t *position, void *buffer)
{
	uint64_t start = *position;
	if (start == tally_ring_position(ring))
		return false;
	size_t offset = start & (ring->size - 1), before_end = ring->size - offset;
	size_t size = ((const struct perf_event_header *)(ring->data + offset))->size;
	bool is_sane = size >= sizeof(struct perf_event_header) && size <= ring->size;
	if (is_sane) {
		memcpy(buffer, ring->data + offset, size < before_end ? size : before_end);
		if (size > before_end)
			memcpy((char *)buffer + before_end, ring->data, size - before_end);
	}
	/* The kernel writes ahead of the position that it has made known. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	uint64_t head = tally_ring_position(ring);
	bool is_intact = is_sane && head - start <= ring->size / 2;
	*position = is_intact ? start + size : head;
	return is_intact;
}
