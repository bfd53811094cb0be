#include "daemon/record/ring_sizes.h"

#include "daemon/collect/clock.h"

#include <unistd.h>

enum {
	KIB = 1024,
	UNKNOWN_RATE = 4000, /* samples a second to allow for, where a period leaves it open */
	SAMPLES_IN_SMALL_RING = 16,
	MEMORY_RATE = 1000, /* where samples are paced, or far apart */
	/* In bytes, of a mark without a stack, and of one with a stack that BPF walked. */
	PLAIN_MARK = 96,
	LEAST_WALKED_MARK = 400,
	/* The stacks that BPF could not finish wait in a ring of their own. */
	MOST_WALKED_MARKS = 64,
	/* In bytes: less than the record of any mapping, and more than that of a fork. */
	BELOW_ONE_MAPPING = 100,
};

static uint64_t rate_of(const Plan *plan, const PlannedCounter *counter)
{
	if (counter->source.meaning == SAMPLES_OF_ALLOCATIONS ||
	    (counter->source.meaning == SAMPLES_OF_GROWTH && plan->is_daemon))
		return MEMORY_RATE;
	if (counter->source.attr.freq)
		return counter->source.attr.sample_freq;
	return counter->timer_period ? SECOND / counter->timer_period + 1 : UNKNOWN_RATE;
}

static size_t power_of_two_from(uint64_t bytes)
{
	return (size_t)1 << g_bit_storage(bytes - 1);
}

/* Room for an eighth of a second of the largest samples that are usual. */
static void choose_ring_sizes(Plan *plan, uint64_t stack_size)
{
	bool copies = stack_size > 0;
	uint64_t sample_size = copies ? stack_size + KIB : 3 * KIB;
	uint64_t rate = 0;
	for (guint i = 0; i < plan->counters->len; i++) {
		const PlannedCounter *counter = plan_counter(plan, i);
		plan->ring_bytes[counter->ring] = 128 * KIB;
		if (counter->ring == RING_SAMPLES && counter->source.role != SOURCE_USER_STACKS)
			rate += rate_of(plan, counter);
	}
	size_t least = copies ? 1024 * KIB : 128 * KIB;
	plan->ring_bytes[RING_SAMPLES] =
		power_of_two_from(CLAMP(rate * sample_size / 9, least, 32 * KIB * KIB));
	if (plan->picks_tree)
		plan->ring_bytes[RING_SIDE_BAND] = 512 * KIB;
	if (plan->ring_bytes[RING_GROWTH])
		plan->ring_bytes[RING_GROWTH] = 2048 * KIB;
	if (plan->ring_bytes[RING_SWITCHES])
		plan->ring_bytes[RING_SWITCHES] = 2048 * KIB;
	if (plan->ring_bytes[RING_WAIT_STACKS])
		plan->ring_bytes[RING_WAIT_STACKS] = copies ? 8192 * KIB : 256 * KIB;
	if (plan->ring_bytes[RING_WAIT_REPORTS]) {
		plan->ring_bytes[RING_WAIT_REPORTS] = plan->is_daemon ? 256 * KIB : 2048 * KIB;
		plan->ring_bytes[RING_INTERRUPTS] = plan->ring_bytes[RING_WAIT_REPORTS] / 8;
	}
}

static void fit_rings(Plan *plan, uint64_t allowed)
{
	size_t page = (size_t)getpagesize();
	for (;;) {
		uint64_t total = 0;
		size_t *largest = plan->ring_bytes;
		for (size_t *bytes = largest; bytes < plan->ring_bytes + RING_KIND_COUNT; bytes++) {
			total += *bytes ? *bytes + page : 0;
			if (*bytes > *largest)
				largest = bytes;
		}
		if (total <= allowed || *largest <= page)
			return;
		*largest /= 2;
	}
}

/* Marks may fill half a ring. Returns the wake-up watermark, in bytes, for marks with stacks. */
static size_t set_mark_room(Plan *plan)
{
	size_t half = plan->ring_bytes[RING_SAMPLES] / 2;
	size_t room = plan->stack_size ? half / (plan->stack_size + KIB)
				       : MIN(half / KIB / 4, MOST_WALKED_MARKS);
	plan->mark_room[WATCH_WITH_STACK] = MAX(room, 1);
	plan->mark_room[WATCH_PLAIN] = plan->ring_bytes[RING_FREES] / 2 / PLAIN_MARK;
	return room * (plan->stack_size ?: LEAST_WALKED_MARK) / 3;
}

/*
 * Each mapping must wake us, and the kernel puts forks and exits in the same ring. A daemon that
 * the in-kernel unwinder wakes for a new process can sleep through every second one of those.
 */
static size_t watermark_of(const Plan *plan, RingKind ring)
{
	if (ring == RING_SIDE_BAND)
		return plan->is_daemon && plan->unwinder ? BELOW_ONE_MAPPING : 1;
	return ring == RING_INTERRUPTS ? 1 : plan->ring_bytes[ring] / 4;
}

void ring_sizes_choose(Plan *plan, uint64_t stack_size, uint64_t allowed)
{
	choose_ring_sizes(plan, stack_size);
	fit_rings(plan, allowed);
	plan->stack_size = MIN(stack_size, plan->ring_bytes[RING_SAMPLES] / SAMPLES_IN_SMALL_RING);
	size_t marks_watermark = plan->ring_bytes[RING_FREES] ? set_mark_room(plan) : 0;
	for (guint i = 0; i < plan->counters->len; i++) {
		PlannedCounter *counter = &g_array_index(plan->counters, PlannedCounter, i);
		struct perf_event_attr *attr = &counter->source.attr;
		if (attr->sample_type & PERF_SAMPLE_STACK_USER)
			attr->sample_stack_user = plan->stack_size;
		attr->wakeup_watermark = watermark_of(plan, counter->ring);
		if (marks_watermark && counter->ring == RING_SAMPLES)
			attr->wakeup_watermark = marks_watermark;
	}
}
