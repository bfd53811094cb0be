/*
 * Has loaders read the stacks of blocked threads: a few batches at a time, and no faster than the
 * resolver takes them, since each comes with a copy of its stack.
 */
#pragma once

#include "daemon/collect/waits/blocked_threads.h"

typedef struct {
	uint32_t pid;
	uint64_t id, since;   /* not used here, but passed back to `found` */
	bool is_located;      /* else /proc is asked where the thread is */
	BlockedThread thread; /* at least its tid, where 0 stands for all of the process's */
	bool has_runtime;
	RuntimeTarget runtime;
	TraceKeys keys;
} ProbeTarget;

/* Initialize the first three members, and leave the rest zero. */
typedef struct {
	const WaitSources *sources;
	/* Called for each thread that was read, but not for one that has run meanwhile. */
	void (*found)(void *context, const ProbeTarget *target, const BlockedThread *thread);
	void *context;
	GQueue waiting;
	unsigned running;
} WaitProbes;

/* After loader_stop(). */
void wait_probes_clear(WaitProbes *probes);

/* Copies `target`. Nothing is read until wait_probes_advance(). */
void wait_probes_add(WaitProbes *probes, const ProbeTarget *target);
/* Starts as many as there is room for. */
void wait_probes_advance(WaitProbes *probes);
