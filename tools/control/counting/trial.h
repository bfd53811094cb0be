/* Finding out whether something can be counted here by trying it, on this process. */
#pragma once

#include "daemon/event_text.h"

typedef struct {
	const char *event;
	bool whole_cpus;   /* the counters stay disabled, so they see nothing */
	size_t ring_bytes; /* to sample into on each CPU; 0 to count */
} Trial;

bool trial_run(Trial trial, TallyError *error);
