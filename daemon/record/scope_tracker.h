/*
 * Keeps counters on the scope while CPUs and cgroups come and go, and tells the writer when
 * sampling ran and when it did not.
 */
#pragma once

#include "daemon/record/gap_list.h"
#include "daemon/record/ring_reader.h"

typedef struct ScopeTracker ScopeTracker;

/* Sampling starts at `now`. All four must outlive it. Gaps are added to `gaps` too. */
ScopeTracker *scope_tracker_new(Sampler *sampler, RingReader *reader, Collector *collector,
				GapList *gaps, uint64_t now);
void scope_tracker_free(ScopeTracker *tracker);

/* The first time that it fails, it gives a sentence from g_malloc(); else NULL. */
char *scope_tracker_follow_cpus(ScopeTracker *tracker);
/* `since` is the last moment at which all that was being sampled is known to have been there. */
void scope_tracker_follow_cgroups(ScopeTracker *tracker, uint64_t since);

/* Stores what was and was not sampled up to `time`. */
void scope_tracker_mark(ScopeTracker *tracker, uint64_t time);
void scope_tracker_add_gap(ScopeTracker *tracker, const Gap *gap);

/* Adds a clause from g_malloc() for each cgroup that is not being sampled. */
void scope_tracker_list_problems(const ScopeTracker *tracker, GPtrArray *problems);
