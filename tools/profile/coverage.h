/* How much of what ran a profile saw, and how it was recorded. */
#pragma once

#include "libsample/store/header.h"
#include "libsample/store/reasons.h"

/* Facts and totals of a run, or of several. Times are in ns. Unknown is 0. */
typedef struct {
	uint64_t samples;
	uint64_t unselected; /* samples that a filter left out */
	uint64_t lost;
	uint64_t losses[LOSS_REASON_COUNT]; /* `lost` by cause; all 0 where that is not known */
	uint64_t truncated;		    /* samples whose stacks were cut */
	uint64_t cuts[CUT_REASON_COUNT];    /* `truncated` by reason */
	const char *truncated_in;	    /* the image where most cut stacks end, or NULL */
	const char *truncated_hint;	    /* what to do about that image, or NULL */
	uint64_t throttled;		    /* times that the kernel paused sampling */
	uint64_t runtime_stacks;	    /* stacks that ran an interpreter */
	uint64_t runtime_missed;	    /* those of them that have only native frames */

	uint64_t wall_time;		 /* of the command or process that was followed */
	uint64_t user_time, system_time; /* its CPU time, by the kernel's own accounting */
	uint64_t sampled_time;		 /* the CPU time that the timer's samples add up to */
	uint64_t sample_period;		 /* of the timer */

	bool kernel_excluded;
	bool kernel_declined; /* excluded by the event's own modifiers, not for lack of privilege */
	bool of_memory;	      /* the main counter measures bytes, and none measures CPU time */
	bool has_off_cpu;
	bool by_period;	     /* the rate was given as a count of events, and not as a frequency */
	bool frame_pointers; /* stacks were taken by frame pointers alone */
	bool stack_copies;   /* stacks were unwound from a copy of limited size */
	bool imported;	     /* perf recorded it, so its flags are the ones to advise */
	bool of_waits;	     /* the profile has only waits, so no rate of sampling is to blame */
} Coverage;

/* Whether the recording is known to have been made without privilege. */
static inline bool coverage_is_unprivileged(const Coverage *coverage)
{
	return coverage->kernel_excluded && !coverage->kernel_declined;
}
