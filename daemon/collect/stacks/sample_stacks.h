/* Finds what a decoded sample holds of the kernel's stack and of the user's. */
#pragma once

#include "daemon/collect/stacks/bpf_stacks.h"

/*
 * Fills in the stacks of `raw`, whose `task` and `user` must be set. The stacks point into
 * `sample`, or into `in_kernel`, which may be NULL.
 */
void sample_stacks_find(const TallySample *sample, const struct perf_event_attr *attr,
			uint16_t architecture, BpfStacks *in_kernel, RawSample *raw);
