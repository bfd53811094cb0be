/* One event, counted on many CPUs, many threads or both, and handled as one counter. */
#pragma once

#include "libevents/sample.h"

typedef struct TallyCounterSet TallyCounterSet;

/* With neither `threads` nor `cgroup`, a set counts everything. */
typedef struct {
	size_t size;
	const pid_t *threads; /* those that have exited are skipped, unless all have */
	size_t thread_count;
	const char *cgroup; /* from tally_cgroup_directory() */
	/* NULL for all. Those that are offline wait for tally_counter_set_follow(). */
	const TallyCpus *cpus;
	bool any_cpu;		 /* one counter for each thread, on CPU -1; it can have no rings */
	TallyCounterSet *leader; /* join its groups; it has the same targets, and outlives this */
	const TallyEvent *event; /* for its name and its CPUs; it outlives the set */
} TallyCounterSetOptions;

/* A failure leaves nothing open. */
TALLY_API TallyCounterSet *tally_counter_set_open(const struct perf_event_attr *attr,
						  const TallyCounterSetOptions *options,
						  TallyError *error);
TALLY_API void tally_counter_set_close(TallyCounterSet *set);

/*
 * These two open more counters, and bring them to the state of the rest: rings, BPF, enabled or
 * not. Call them on a leader before its members, and on the owner of rings before those that share
 * them. Where tally_counter_set_follow() replaces a counter, the new one has a new id, and what the
 * old one had counted stays in the sums.
 */
TALLY_API bool tally_counter_set_add_thread(TallyCounterSet *set, pid_t thread, TallyError *error);
TALLY_API bool tally_counter_set_follow(TallyCounterSet *set, const TallyCpus *arrived,
					TallyError *error);

/* The CPUs that it has, or once had, counters on. Empty with `any_cpu`. */
TALLY_API const TallyCpus *tally_counter_set_cpus(const TallyCounterSet *set);
/* Its counters, in no order. NULL past the last one. */
TALLY_API const TallyCounter *tally_counter_set_get(const TallyCounterSet *set, size_t index);

TALLY_API bool tally_counter_set_enable(TallyCounterSet *set, TallyError *error);
TALLY_API bool tally_counter_set_disable(TallyCounterSet *set, TallyError *error);
TALLY_API bool tally_counter_set_reset(TallyCounterSet *set, TallyError *error);
TALLY_API bool tally_counter_set_refresh(TallyCounterSet *set, int samples, TallyError *error);

/* The sum of all its counters, of those on one CPU, and of those on one thread. */
TALLY_API bool tally_counter_set_read(const TallyCounterSet *set, TallyReading *sum,
				      TallyError *error);
TALLY_API bool tally_counter_set_read_cpu(const TallyCounterSet *set, int cpu, TallyReading *sum,
					  TallyError *error);
TALLY_API bool tally_counter_set_read_thread(const TallyCounterSet *set, pid_t thread,
					     TallyReading *sum, TallyError *error);

/*
 * Gives each CPU one ring, for all the set's threads. A failure leaves no ring, so it can be tried
 * again with fewer bytes. A ring lasts as long as the set, through hotplug and the exit of threads,
 * and its descriptor never polls as POLLHUP.
 */
TALLY_API bool tally_counter_set_open_rings(TallyCounterSet *set, size_t bytes, TallyError *error);
/* Writes to the rings of `owner` instead, which has the same clock and outlives this set. */
TALLY_API bool tally_counter_set_share_rings(TallyCounterSet *set, TallyCounterSet *owner,
					     TallyError *error);
/* NULL when the set has no ring of its own on that CPU. */
TALLY_API TallyRing *tally_counter_set_ring(const TallyCounterSet *set, int cpu);

/* The descriptors must stay open while counters may still be added. */
TALLY_API bool tally_counter_set_attach_bpf(TallyCounterSet *set, int program_fd,
					    TallyError *error);
/* Stores each CPU's counter in a perf event array, under the number of the CPU. */
TALLY_API bool tally_counter_set_store(TallyCounterSet *set, int map_fd, TallyError *error);
