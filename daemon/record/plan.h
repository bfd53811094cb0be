/* The counters that settings call for, as perf_event_attrs, before any is opened. */
#pragma once

#include "daemon/alloc/protocol.h"
#include "daemon/collect/collector.h"
#include "daemon/collect/log/signal_watch.h"
#include "daemon/record/scope.h"

/* Each CPU has one ring of each kind in use, so that a flood of one kind loses none of another. */
typedef enum {
	RING_SIDE_BAND,
	RING_SAMPLES,
	RING_SWITCHES,
	RING_WAIT_STACKS, /* read only with the others, so that its size bounds the cost */
	RING_FREES,
	RING_GROWTH, /* page faults with stack copies, if they could crowd out other samples */
	RING_DATA_MAPS,
	RING_WAIT_REPORTS,
	RING_INTERRUPTS, /* unpolled; each of its records makes the kernel interrupt itself */
	RING_DEATHS,
	RING_KIND_COUNT,
} RingKind;

typedef enum {
	STACKS_NONE,
	STACKS_FP,
	STACKS_DWARF,
} StackMethod;

/* What the machine has turned out to allow. Opening narrows it, and plans again. */
typedef struct {
	StackMethod stacks;
	KernelUnwinder *unwinder; /* NULL when stacks are the kernel's callchains, or copied */
	WaitTracker *tracker;	  /* NULL unless it times the waits */
	SignalWatch *signals;	  /* NULL unless crashes and kills are logged */
	bool user_only;
	bool per_thread;     /* processes are not to be sampled by counters on whole CPUs */
	bool no_cycles;	     /* the timer stands in */
	bool no_cgroup_ids;  /* the kernel has no perf_event controller */
	bool no_page_sizes;  /* before Linux 5.11 */
	uint64_t ring_bytes; /* for each CPU, all rings together */
} PlanLimits;

typedef struct {
	RecordSource source;
	RingKind ring;
	uint64_t timer_period; /* in ns; 0 unless it is a clock */
	const TallyEvent *event;
	int output_map; /* the BPF array that it goes in, for one that programs write to; else -1 */
	bool follows_threads;  /* else it is on whole CPUs, or on a cgroup there */
	bool suits_whole_cpus; /* on whole CPUs it would sample a scope of processes better */
	size_t leader; /* an index into the plan: its own, unless it follows another in a group */
} PlannedCounter;

typedef struct {
	GArray *counters; /* of PlannedCounter; the side band first, the outputs last */
	GArray *infos;	  /* of CounterInfo, for the header */
	size_t ring_bytes[RING_KIND_COUNT];
	uint32_t stack_size;		 /* of a copy; 0 when none is taken */
	uint32_t mark_room[WATCH_COUNT]; /* for a Pace */
	KernelUnwinder *unwinder;
	bool picks_tree; /* the scope is some processes, but counters see them all */
	bool per_thread_asked;
	bool is_daemon;
	TallyEventList *own_events;
} Plan;

/* `events` must outlive the plan. */
Plan *plan_new(const Settings *settings, const Scope *scope, const TallyEventList *events,
	       const PlanLimits *limits);
void plan_free(Plan *plan);

static inline const PlannedCounter *plan_counter(const Plan *plan, size_t index)
{
	return &g_array_index(plan->counters, PlannedCounter, index);
}

bool plan_event_is_cycles(const TallyEvent *event);
