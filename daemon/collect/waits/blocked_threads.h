/* Where the threads of a process are blocked, found without disturbing them. It may block. */
#pragma once

#include "daemon/runtimes/user_tracer.h"
#include "libsample/store/sample.h"

typedef struct {
	uint32_t tid;
	WaitReason reason;
	/* Without the right to trace the process, there is no stack. */
	uint64_t stack_pointer, program_counter;
	GBytes *stack;
	GBytes *trace; /* NULL unless blocked_thread_trace() got one */
} BlockedThread;

/*
 * Looks at threads from the end of `tids`, an array of uint32_t, and takes them off it. It stops
 * once their stacks take about 512 KiB. Gives an array of BlockedThread.
 */
GArray *blocked_threads_read(const char *procfs, uint32_t pid, GArray *tids);

/* Adds the frames of the thread's runtime, if it is still where it was found. */
void blocked_thread_trace(const char *procfs, BlockedThread *thread, const RuntimeTarget *target,
			  TraceKeys keys);
