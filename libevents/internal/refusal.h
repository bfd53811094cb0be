/* Working out why perf_event_open failed: the kernel gives a few error numbers for many causes. */
#pragma once

#include "libevents/counter.h"

void refusal_explain(int number, const struct perf_event_attr *attr,
		     const TallyCounterOptions *options, TallyError *error);
