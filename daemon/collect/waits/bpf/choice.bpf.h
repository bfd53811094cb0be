/* Chooses the waits that get a stack. */
#pragma once

#include "daemon/collect/waits/bpf/state.bpf.h"

/* A wait of this length gets its stack even on a CPU that has taken too many. */
#define ALWAYS_LONG (1000 * MILLISECOND)
/* A place stays a thread's usual one through at most this much waiting elsewhere. */
#define MOST_USUAL_LEAD (10000 * MILLISECOND)
/* A thread's spacing starts at this at most, and about doubles with each sample. */
#define FIRST_SPACING (20 * MILLISECOND)

enum {
	WINDOW_BITS = 26,
	SAVED_CREDITS = 8,
};

static __always_inline bool may_want_stack(const WaitControl *control, const PartState *part,
					   uint64_t length)
{
	return length >= control->policy.least_long || (int64_t)length > part->to_point;
}

/* How often one part of the waits may get a stack just now. */
typedef struct {
	uint64_t spacing;
	bool is_busy; /* the CPU has taken too many stacks */
} Pace;

/*
 * Many idle threads raise the spacing, which must not blur what one of them waits for besides its
 * work. So all but the time blocked at the usual place goes by a spacing of its own.
 */
static __always_inline Pace pace_of(const WaitControl *control, CpuState *cpu, bool is_unusual,
				    uint64_t now)
{
	if (cpu->window != now >> WINDOW_BITS) {
		cpu->window = now >> WINDOW_BITS;
		__builtin_memset(cpu->stacks, 0, sizeof cpu->stacks);
	}
	const StackPolicy *policy = &control->policy;
	if (is_unusual)
		return (Pace){ policy->unusual_spacing,
			       cpu->stacks[STACK_FOR_UNUSUAL] >= policy->burst };
	return (Pace){ policy->spacing, cpu->stacks[STACK_FOR_USUAL] >= policy->burst };
}

static __always_inline bool is_long(const WaitControl *control, const ThreadState *thread,
				    uint64_t length, uint64_t now, Pace pace)
{
	if (pace.is_busy)
		return length >= ALWAYS_LONG;
	return length >= pace.spacing ||
	       (length >= control->policy.least_long && thread->credit_at <= now);
}

/* A majority vote, in which each wait weighs as much as it lasted. */
static __always_inline void note_place(const WaitControl *control, ThreadState *thread,
				       uint64_t blocked, uint64_t now)
{
	if (thread->sp == thread->usual_sp) {
		thread->usual_lead = lesser(thread->usual_lead + blocked, MOST_USUAL_LEAD);
	} else if (blocked <= thread->usual_lead) {
		thread->usual_lead -= blocked;
	} else {
		/* The former place's stack must not stand for this one. Frequent moves even out. */
		if (thread->usual_sp && now - thread->usual_since > control->policy.spacing)
			thread->parts[PART_BLOCKED].to_point = 0;
		thread->usual_since = now;
		thread->usual_sp = thread->sp;
		thread->usual_lead = lesser(blocked - thread->usual_lead, MOST_USUAL_LEAD);
	}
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
static __always_inline uint64_t draw_sample(PartState *part, uint64_t length, Pace pace)
{
	int64_t past = (int64_t)length - part->to_point;
	part->to_point = past > 0 ? 0 : -past;
	if (past <= 0 || pace.is_busy)
		return 0;
	/* A thread's first waits are often unlike its later ones, and must not stand for those. */
	uint64_t spacing = part->spacing = lesser(pace.spacing, FIRST_SPACING + 2 * part->spacing);
	int64_t distance = spacing + (spacing * (bpf_get_prandom_u32() >> 16) >> 16);
	part->to_point = distance > past ? distance - past : 0;
	return past;
}

static __always_inline void count_stack(WaitControl *control, CpuState *cpu, StackReason reason)
{
	cpu->stacks[reason]++;
	__sync_fetch_and_add(&control->stacks_taken[reason], 1);
}
