/* Another process's memory, as one of its threads sees it at one moment. Any call may block. */
#pragma once

#include "daemon/runtimes/user_tracer.h"

typedef struct ThreadMemory ThreadMemory;

ThreadMemory *thread_memory_new(void);
void thread_memory_free(ThreadMemory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadMemory, thread_memory_free)

/* Starts reading thread `tid`, and forgets what was read before. A read that fails sets errno. */
RemoteMemory thread_memory_of(ThreadMemory *memory, uint32_t tid);
/*
 * As thread_memory_of(), but fills in the `tid`, `thread_pointer` and `memory` of a request. False
 * with errno set, to EPERM if the process may not be read.
 */
bool thread_memory_open(ThreadMemory *memory, uint32_t tid, TraceRequest *request);

/* Has a page brought into the process's memory, since the BPF program cannot wait for one. */
void thread_memory_touch(uint32_t tid, uint64_t address);
