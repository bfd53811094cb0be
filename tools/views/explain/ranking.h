/* Puts findings in order: by importance, but with causes before what only follows from them. */
#pragma once

#include "tools/views/explain/finding.h"

/* Things that begin this near each other, such as a service's rise and its deploy, are related. */
#define SAME_START (15 * NS_PER_SECOND)

static inline bool overlap(TimeRange a, TimeRange b)
{
	return a.start < b.end && b.start < a.end;
}

/*
 * Sorts the findings. It drops the rises that only follow from a storm of forks, and those that are
 * only the peak of a longer one or the level that a deploy brought.
 */
void findings_rank(GArray *findings);
