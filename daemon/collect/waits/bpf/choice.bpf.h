/* Chooses the waits that get a stack. */
#pragma once

#include "daemon/collect/waits/bpf/state.bpf.h"

/* A wait of this length gets its stack even on a CPU that has taken too many. */
#define ALWAYS_LONG (1000 * MILLISECOND)

enum {
	WINDOW_BITS = 26,
	SAVED_CREDITS = 8,
};

static __always_inline bool may_want_stack(const WaitControl *control, const PartState *part,
					   uint64_t length)
{
	return length >= control->policy.least_long || (int64_t)length > part->to_point;
}

static __always_inline bool has_taken_too_many(const WaitControl *control, CpuState *cpu,
					       uint64_t now)
{
	if (cpu->window != now >> WINDOW_BITS) {
		cpu->window = now >> WINDOW_BITS;
		cpu->stacks = 0;
	}
	return cpu->stacks >= control->policy.burst;
}

static __always_inline bool is_long(const WaitControl *control, const ThreadState *thread,
				    uint64_t length, uint64_t now, bool is_busy)
{
	if (is_busy)
		return length >= ALWAYS_LONG;
	return length >= control->policy.spacing ||
	       (length >= control->policy.least_long && thread->credit_at <= now);
}

static __always_inline void spend_credit(const WaitControl *control, ThreadState *thread,
					 uint64_t now)
{
	uint64_t spacing = control->policy.spacing;
	uint64_t oldest = now - lesser(now, SAVED_CREDITS * spacing);
	thread->credit_at = (thread->credit_at > oldest ? thread->credit_at : oldest) + spacing;
}

/*
 * Short waits lie end to end on a line, with points at random distances. The wait that a point
 * falls in gets a stack, which stands for the line up to the next point. So each stack's share is
 * unbiased. Gives the length of this wait past its point, or 0.
 */
static __always_inline uint64_t draw_sample(const WaitControl *control, PartState *part,
					    uint64_t length, bool is_busy)
{
	int64_t past = (int64_t)length - part->to_point;
	part->to_point = past > 0 ? 0 : -past;
	if (past <= 0 || is_busy)
		return 0;
	uint64_t spacing = control->policy.spacing;
	int64_t distance = spacing + (spacing * (bpf_get_prandom_u32() >> 16) >> 16);
	part->to_point = distance > past ? distance - past : 0;
	return past;
}

static __always_inline void count_stack(WaitControl *control, CpuState *cpu)
{
	cpu->stacks++;
	__sync_fetch_and_add(&control->stacks_taken, 1);
}
