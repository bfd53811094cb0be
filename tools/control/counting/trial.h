/* Finding out whether something can be counted here by trying it, on this process. */
#pragma once

#include "daemon/event_text.h"

typedef struct {
	const char *event;
	bool whole_cpus;   /* open on every CPU instead; disabled, so they see nothing */
	size_t ring_bytes; /* the size of a ring to map for each CPU; 0 to only count */
} Trial;

bool trial_run(Trial trial, TallyError *error);
