/* The settings and privileges that decide what this process may count. */
#pragma once

#include "libevents/api.h"

typedef struct {
	size_t size;
	bool has_perf_events; /* the kernel was built with them */
	int paranoid;	      /* kernel.perf_event_paranoid */
	uint64_t max_sample_rate;
	/*
	 * Effective capabilities, as 1 << CAP_*. None in a user namespace, where they do not count.
	 */
	uint64_t capabilities;
	bool in_user_namespace;
	bool blocked_by_seccomp;
	uint64_t ring_bytes;	/* lockable for rings, on all CPUs together; UINT64_MAX for any */
	uint64_t memlock_limit; /* ulimit -l, in bytes */
	uint64_t descriptor_limit, descriptor_hard_limit;
} TallyAccess;

TALLY_API void tally_access_read(TallyAccess *access);

/* Raises the limit on open files to its hard limit: a set takes one for each thread and CPU. */
TALLY_API void tally_access_raise_descriptor_limit(void);
