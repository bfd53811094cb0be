/* Adds the frames of language runtimes to stacks, and says how often that could not be done. */
#pragma once

#include "daemon/collect/code/load_context.h"
#include "daemon/collect/stacks/trace_sources.h"
#include "daemon/collect/writer_queue.h"
#include "daemon/runtimes/interleave.h"

typedef struct RuntimeStacks RuntimeStacks;

/* What it points to must outlive them. */
typedef struct {
	const LoadContext *load_context;
	WriterQueue *writer_queue;
	bool is_on;		  /* else no process is traced */
	KernelUnwinder *unwinder; /* at most one of these two is not NULL */
	PinnedReaders *readers;
	size_t cache_bytes;
} RuntimeStacksOptions;

RuntimeStacks *runtime_stacks_new(const RuntimeStacksOptions *options);
/* After loader_stop(), and before the mapped files are freed. */
void runtime_stacks_free(RuntimeStacks *stacks);

TraceSources *runtime_stacks_sources(const RuntimeStacks *stacks);

/* If the mapping's file is open and holds a runtime, starts tracing the process. */
void runtime_stacks_notice(RuntimeStacks *stacks, LiveProcess *process, const Mapping *mapping);
/*
 * Calls runtime_stacks_notice() as soon as the file is open, so that the first sample has a trace.
 */
void runtime_stacks_expect(RuntimeStacks *stacks, LiveProcess *process, const Mapping *mapping);
/* After something was loaded. */
void runtime_stacks_advance(RuntimeStacks *stacks);
/* After a process was forked, or has ended. */
void runtime_stacks_update(RuntimeStacks *stacks, const LiveProcess *process);

/*
 * Gives what a loader needs to trace a thread of the process. False if the process is not traced.
 */
bool runtime_stacks_target(const RuntimeStacks *stacks, const LiveProcess *process,
			   RuntimeTarget *target, TraceKeys *keys);
/*
 * Learns the functions of a loader's trace, which may be NULL, and returns it as samples carry it.
 */
GBytes *runtime_stacks_learn(RuntimeStacks *stacks, GBytes *trace);

/* `trace` may be NULL. The images of the frames that it adds are only lent. */
void runtime_stacks_add(RuntimeStacks *stacks, const Task *task, GBytes *trace, MixedStack *stack);

/* Call it about once a second, and before a flush. */
void runtime_stacks_tidy(RuntimeStacks *stacks);
