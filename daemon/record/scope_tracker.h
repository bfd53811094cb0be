/*
 * Keeps counters on the scope while CPUs and cgroups come and go, and tells the writer when
 * sampling ran and when it did not.
 */
#pragma once

#include "daemon/record/gap_list.h"
#include "daemon/record/ring_reader.h"

typedef struct ScopeTracker ScopeTracker;

/* Sampling starts at `now`. What the pointers lead to must outlive it. Gaps go to `gaps` too. */
ScopeTracker *scope_tracker_new(Sampler *sampler, RingReader *reader, Collector *collector,
				GapList *gaps, uint64_t now);
void scope_tracker_free(ScopeTracker *tracker);

/*
 * Opens counters on CPUs that have come online. The first time that this fails, it returns a
 * sentence from g_malloc(); otherwise NULL.
 */
char *scope_tracker_follow_cpus(ScopeTracker *tracker);
/*
 * Follows cgroups that have gone or come back. `since` is the last moment at which all those being
 * sampled are known to have existed.
 */
void scope_tracker_follow_cgroups(ScopeTracker *tracker, uint64_t since);

/* Stores what was and was not sampled up to `time`. */
void scope_tracker_store_until(ScopeTracker *tracker, uint64_t time);
void scope_tracker_add_gap(ScopeTracker *tracker, const Gap *gap);

/* Adds a clause from g_malloc() for each cgroup that is not being sampled. */
void scope_tracker_list_problems(const ScopeTracker *tracker, GPtrArray *problems);
