/* Puts findings in order: by importance, but with causes before what only follows from them. */
#pragma once

#include "tools/views/explain/finding.h"

/* What begins this near, such as a rise and a deploy of one service, is one matter. */
#define SAME_START (15 * NS_PER_SECOND)

static inline bool overlap(TimeRange a, TimeRange b)
{
	return a.start < b.end && b.start < a.end;
}

/* It also drops those that say no more than a storm of forks does. */
void findings_rank(GArray *findings);
