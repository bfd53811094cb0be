/*
 * One CPU's thread for pinned_readers.h, and the state that all such threads share with their
 * owner.
 */
#pragma once

#include "daemon/runtimes/user_tracer.h"
#include "libevents/ring.h"

/*
 * A g_atomic_rc_box. Each thread has a reference, since it may be stuck until after its owner has
 * gone.
 */
typedef struct {
	char *procfs;
	int64_t time_offset;
	TraceKeys keys;
	int error;

	GMutex lock; /* for the rest, and for each ReaderThread */
	GCond changed;
	GHashTable *targets; /* by pid */
	GHashTable *attrs;   /* by the id of a counter */
	GPtrArray *threads;  /* by CPU; NULL where there is none */
	unsigned running;
	bool stopping; /* then the rings and the attrs may be gone */
} ReaderPool;

ReaderPool *reader_pool_new(const char *procfs, int64_t time_offset);
void reader_pool_unref(ReaderPool *pool);

typedef struct {
	uint64_t time;
	GBytes *trace;
} QueuedTrace;

typedef struct {
	ReaderPool *pool;
	int cpu;
	pid_t tid; /* SIGIO wakes it */
	const TallyRing *ring;
	uint64_t position;
	uint64_t done_until; /* no trace is yet to come for a sample before this time */
	GQueue queue;
	size_t queued_bytes;
} ReaderThread;

/* The thread for a CPU, which is started if need be; NULL if that fails. Hold the pool's lock. */
ReaderThread *reader_thread_for(ReaderPool *pool, int cpu, const TallyRing *ring);
