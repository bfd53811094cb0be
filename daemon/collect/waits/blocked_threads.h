/* Where a thread is blocked, found without disturbing it. */
#pragma once

#include "daemon/collect/waits/wait_sources.h"
#include "daemon/collect/waits/wait_stack.h"
#include "daemon/runtimes/user_tracer.h"

typedef struct {
	uint32_t tid;
	WaitReason reason;
	uint64_t runs;	     /* how often it had been given a CPU; 0 if unknown */
	Registers registers; /* their pc is 0 without the right to trace the process */
	GBytes *stack;	     /* this and `trace` may be NULL */
	GBytes *trace;
} BlockedThread;

void blocked_thread_clear(BlockedThread *thread);

/* Fills in what /proc says of `thread->tid`. False if the thread is not blocked. It may block. */
bool blocked_thread_locate(const char *procfs, uint32_t pid, BlockedThread *thread);
/*
 * Reads its stack, and the frames of `runtime` unless that is NULL. False if the thread has run
 * since it was located. It may block.
 */
bool blocked_thread_read(const char *procfs, BlockedThread *thread, const RuntimeTarget *runtime,
			 TraceKeys keys);

/* Gives the thread's stack to the resolver. `raw` supplies the task, and any kernel frames. */
WaitStack *blocked_thread_stack(const BlockedThread *thread, const WaitSources *sources,
				RawSample raw);
