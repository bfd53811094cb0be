/* What user space tells the BPF program about runtimes, in the memory that they share. */
#pragma once

#include "daemon/runtimes/trace.h"
#include "daemon/unwind/arena.h"

/* The key of a process's RuntimeTarget in the arena. */
static inline uint64_t key_of_target(uint32_t kernel_pid)
{
	return (uint64_t)1 << 63 | (uint64_t)1 << 62 | kernel_pid;
}
