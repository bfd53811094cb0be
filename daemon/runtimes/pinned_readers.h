/*
 * Makes traces without BPF. A runtime's frames change within microseconds, so each CPU has a reader
 * thread. Each sample there wakes it, and it takes the CPU from the sampled thread and reads that
 * thread while it waits. A trace is kept only with evidence that the thread stood still. Make all
 * these calls from one thread.
 */
#pragma once

#include "daemon/runtimes/user_tracer.h"
#include "libevents/counter_set.h"

typedef struct PinnedReaders PinnedReaders;

/*
 * Samples' times are `time_offset` ns behind our clock. No thread starts until the first target is
 * set.
 */
PinnedReaders *pinned_readers_new(const char *procfs, int64_t time_offset);
/* Call it before the counters are closed. A thread that is stuck is left behind. */
void pinned_readers_free(PinnedReaders *readers);

/*
 * Makes the samples of `set` wake the readers. `attr` must outlive the readers, and must ask for
 * stack copies and for the id as a sample's first field. Call it again when the set has gained
 * counters.
 */
void pinned_readers_follow(PinnedReaders *readers, const TallyCounterSet *set,
			   const struct perf_event_attr *attr);

TraceKeys *pinned_readers_keys(PinnedReaders *readers);

/* Adds a process to those that are read, or removes it if `target` is NULL. */
void pinned_readers_set_target(PinnedReaders *readers, uint32_t pid, const RuntimeTarget *target);

/*
 * The next trace from the sample's CPU, if it is the sample's own or an earlier one's, as `is_own`
 * says. If the sample has only just been taken, this waits a few milliseconds at most for its
 * reader.
 */
GBytes *pinned_readers_take(PinnedReaders *readers, const TallySample *sample, bool *is_own);

/* Why a process could not be read at all, as an errno; else 0. */
int pinned_readers_error(PinnedReaders *readers);
