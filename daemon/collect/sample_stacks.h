/* Finds what a decoded sample holds of the kernel's stack and of the user's. */
#pragma once

#include "daemon/collect/resolver.h"
#include "libevents/sample.h"

/* Fills in the stacks of `raw`, which has its task and `user`. They point into `sample`. */
void sample_stacks_find(const TallySample *sample, const struct perf_event_attr *attr,
			uint16_t architecture, RawSample *raw);
