/*
 * Has loaders look in /proc for the stacks of blocked threads: a few at a time, and no faster than
 * the resolver takes them, since each comes with a copy of its stack.
 */
#pragma once

#include "daemon/collect/stacks/resolver.h"
#include "daemon/collect/waits/blocked_threads.h"

typedef struct {
	uint32_t pid;
	uint32_t tid;	/* 0 for all */
	uint64_t since; /* the caller's own */
	bool has_runtime;
	RuntimeTarget runtime;
	TraceKeys keys;
} ProbeTarget;

/* Start it with all but the last two. */
typedef struct {
	const Machine *machine;
	Loader *loader;
	const Resolver *resolver;
	void (*found)(void *context, const ProbeTarget *target, const BlockedThread *thread);
	void *context;
	GQueue waiting;
	unsigned running;
} WaitProbes;

/* After loader_stop(). */
void wait_probes_clear(WaitProbes *probes);

void wait_probes_add(WaitProbes *probes, ProbeTarget target);
/* Starts as many as there is room for. */
void wait_probes_advance(WaitProbes *probes);
