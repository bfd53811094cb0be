/* One open perf event, and what reading it gives. */
#pragma once

#include "libevents/event.h"

typedef struct TallyCounter TallyCounter;

/* With neither `thread` nor `cgroup`, a counter counts everything on its CPU. */
typedef struct {
	size_t size;
	pid_t thread;	    /* with TALLY_INHERIT, also the threads and processes that it starts */
	const char *cgroup; /* from tally_cgroup_directory(); its descendants count too */
	bool on_cpu;	    /* count only on `cpu`; only a thread can be followed on all */
	int cpu;
	const TallyCounter *leader; /* join its group */
	const TallyEvent *event;    /* names the counter in messages */
} TallyCounterOptions;

typedef struct {
	uint64_t value;	  /* raw, not scaled */
	uint64_t enabled; /* ns */
	uint64_t running; /* ns; below `enabled` when the hardware was shared with other counters */
	uint64_t id;	  /* 0 in a sum */
	uint64_t lost;	  /* samples that found the ring full; 0 before Linux 6.0 */
} TallyReading;

/* When the kernel refuses, the error tells which of its rules did, and how to satisfy it. */
TALLY_API TallyCounter *tally_counter_open(const struct perf_event_attr *attr,
					   const TallyCounterOptions *options, TallyError *error);
TALLY_API void tally_counter_close(TallyCounter *counter);

TALLY_API int tally_counter_fd(const TallyCounter *counter);
/* What PERF_SAMPLE_IDENTIFIER holds in its records, and in those of its inherited copies. */
TALLY_API uint64_t tally_counter_id(const TallyCounter *counter);
/* The attr as the kernel took it, without the features that an older kernel refused. */
TALLY_API const struct perf_event_attr *tally_counter_attr(const TallyCounter *counter);

TALLY_API bool tally_counter_enable(TallyCounter *counter, TallyError *error);
TALLY_API bool tally_counter_disable(TallyCounter *counter, TallyError *error);
/* Zeroes the value. The two times go on. */
TALLY_API bool tally_counter_reset(TallyCounter *counter, TallyError *error);
/* Enables a sampling counter, not an inherited one, for that many more samples. */
TALLY_API bool tally_counter_refresh(TallyCounter *counter, int samples, TallyError *error);
TALLY_API bool tally_counter_read(const TallyCounter *counter, TallyReading *reading,
				  TallyError *error);

/* Runs a loaded BPF program at each sample. A sample is written only if it returns non-zero. */
TALLY_API bool tally_counter_attach_bpf(TallyCounter *counter, int program_fd, TallyError *error);
/* Stores the counter in a BPF_MAP_TYPE_PERF_EVENT_ARRAY. */
TALLY_API bool tally_counter_store(const TallyCounter *counter, int map_fd, uint32_t key,
				   TallyError *error);

/*
 * Estimates what was counted between two readings, had the counter run all the time that it was
 * enabled. `before` may be NULL, for the start. The result saturates at UINT64_MAX. False, with a
 * value of 0, when it was enabled but never ran, so that nothing is known.
 */
TALLY_API bool tally_reading_scaled(const TallyReading *before, const TallyReading *after,
				    uint64_t *value);
