/* Adds the frames of language runtimes to stacks, and says how often that could not be done. */
#pragma once

#include "daemon/collect/code/loading.h"
#include "daemon/collect/outlet.h"
#include "daemon/collect/stacks/trace_sources.h"
#include "daemon/runtimes/interleave.h"

typedef struct RuntimeStacks RuntimeStacks;

/* What it points to must outlive them. */
typedef struct {
	const Loading *loading;
	Outlet *outlet;
	bool is_on;		  /* else no process is traced */
	KernelUnwinder *unwinder; /* at most one of these two is not NULL */
	PinnedReaders *readers;
	size_t cache_bytes;
} RuntimeStacksOptions;

RuntimeStacks *runtime_stacks_new(const RuntimeStacksOptions *options);
/* After loader_stop(), and before the mapped files are freed. */
void runtime_stacks_free(RuntimeStacks *stacks);

TraceSources *runtime_stacks_sources(const RuntimeStacks *stacks);

/* A process has this mapping of a file. If that is open and holds a runtime, it is traced. */
void runtime_stacks_notice(RuntimeStacks *stacks, LiveProcess *process, const Mapping *mapping);
/* The same as soon as the file is open, so that even the first sample has its trace. */
void runtime_stacks_expect(RuntimeStacks *stacks, LiveProcess *process, const Mapping *mapping);
/* After something was loaded. */
void runtime_stacks_advance(RuntimeStacks *stacks);
/* After a process was forked, or has ended. */
void runtime_stacks_update(RuntimeStacks *stacks, const LiveProcess *process);

/* What it takes to trace a thread of the process elsewhere. False if it has no known runtime. */
bool runtime_stacks_target(const RuntimeStacks *stacks, const LiveProcess *process,
			   RuntimeTarget *target, TraceKeys *keys);
/* Gives such a trace, which may be NULL, in the form that a sample carries. */
GBytes *runtime_stacks_learn(RuntimeStacks *stacks, GBytes *trace);

/* `trace` may be NULL. The images of the frames that it adds are only lent. */
void runtime_stacks_add(RuntimeStacks *stacks, const Task *task, GBytes *trace, MixedStack *stack);

/* Call it about once a second, and before a flush. */
void runtime_stacks_tidy(RuntimeStacks *stacks);
