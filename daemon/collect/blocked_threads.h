/* Where the threads of a process are blocked, found without disturbing them. It may block. */
#pragma once

#include "libsample/store/sample.h"

typedef struct {
	uint32_t tid;
	WaitReason reason;
	/* Without the right to trace the process, there is no stack. */
	uint64_t stack_pointer, program_counter;
	GBytes *stack;
} BlockedThread;

/* An array of BlockedThread. With `only_tid` other than 0, for that thread alone. */
GArray *blocked_threads_read(const char *procfs, uint32_t pid, uint32_t only_tid);
