/*
 * Perf records in, samples out. It follows processes and their mappings, unwinds stacks, and hands
 * the result to a writer. All calls come from one thread, which in live use never waits for a disk:
 * files are read, and samples written, on two threads of the collector's own.
 */
#pragma once

#include "daemon/collect/machine.h"
#include "daemon/collect/outlet.h"
#include "daemon/collect/waits/wait_tracker.h"
#include "daemon/runtimes/pinned_readers.h"
#include "daemon/unwind/kernel_unwinder.h"

#include <linux/perf_event.h>

typedef struct Collector Collector;
typedef struct Allocations Allocations;

typedef enum {
	SOURCE_SAMPLES,	     /* and any other records */
	SOURCE_SIDE_BAND,    /* mappings, names, forks and exits */
	SOURCE_SWITCHES,     /* records of context switches, which time the waits */
	SOURCE_WAIT_STACKS,  /* samples just before such a switch; any may be missing */
	SOURCE_USER_STACKS,  /* what the in-kernel unwinder found, just before each of those samples
			      */
	SOURCE_WAIT_REPORTS, /* the wait tracker's, each after what its unwinder found */
	SOURCE_DEATHS,	     /* the signal watch's, likewise */
	SOURCE_IGNORED,
	SOURCE_FREES,	  /* marks of the preloaded library that need no stack */
	SOURCE_DATA_MAPS, /* mappings that hold no code, which tell what a page fault was on */
} SourceRole;

/* What the samples of SOURCE_SAMPLES stand for. */
typedef enum {
	SAMPLES_OF_EVENTS,
	SAMPLES_OF_ALLOCATIONS, /* they are that library's marks */
	SAMPLES_OF_GROWTH,	/* they are page faults */
} SampleMeaning;

/* The counter that wrote a record, which decides its layout. */
typedef struct {
	struct perf_event_attr attr;
	uint32_t counter; /* its index in the session's header; unused where it takes no samples */
	SourceRole role;
	SampleMeaning meaning;
} RecordSource;

typedef struct {
	Machine machine;	  /* what it points to must outlive the collector */
	KernelUnwinder *unwinder; /* NULL for none; likewise */
	PinnedReaders *readers;	  /* in its place, to trace runtimes; likewise */
	bool no_runtimes;	  /* leaves out their frames */
	bool is_daemon;		  /* then it keeps less in memory, and loads more again */
	bool keep_arguments;
	/* For the waits, where the header has the counter off-cpu. NULL to go by switch records. */
	WaitTracker *tracker;
	bool sees_all_processes; /* in its records of mappings */
	bool by_cgroup;		 /* the records of a thread stop when it is moved to another */
	/* The daemon keeps a log and vital signs. These cgroups and all below are watched, or NULL.
	 */
	bool keeps_log;
	const char *const *cgroups; /* must outlive the collector */
} CollectorOptions;

/* Starts a run in `session`, which must outlive the collector. */
Collector *collector_new(const CollectorOptions *options, Session *session, const Header *header);
void collector_free(Collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collector, collector_free)

/* Any record, in order of time, aligned to 8 bytes. Kinds that it has no use for are ignored. */
void collector_feed(Collector *collector, const RecordSource *source,
		    const struct perf_event_header *record);

/* Completes the samples that wait, and stops the threads. Then close the writer. */
void collector_finish(Collector *collector);

/* For facts, clocks and intervals. With live records, it is the caller's only once finished. */
Writer *collector_writer(Collector *collector);

/* The rest is for live records. */

/* The way to the writer until then. */
Outlet *collector_outlet(Collector *collector);

/* Learns about a process that was running before its records began. */
void collector_attach(Collector *collector, uint32_t pid);

/*
 * Records of mappings may be missing from the last one that was fed until `time`. Samples up to
 * then get no user frames, and after it every process is read from /proc again.
 */
void collector_doubt_mappings(Collector *collector, uint64_t time);

/* The same for the records of SOURCE_FREES or SOURCE_DATA_MAPS. */
void collector_doubt_memory(Collector *collector, const RecordSource *source, uint64_t time);
/* Whether it should get no more samples until it has caught up, if they can wait. */
bool collector_is_behind(const Collector *collector);
/* NULL unless the header has their counters. */
const Allocations *collector_allocations(const Collector *collector);

/* Polls as readable when something has been loaded: call collector_advance() then. */
int collector_fd(const Collector *collector);
/* All records up to `time` have been fed. True if it should be told of a later time at once. */
bool collector_advance(Collector *collector, uint64_t time);
/* Whether a sample that was fed before `time` still waits for something to be loaded. */
bool collector_is_waiting(const Collector *collector, uint64_t time);

/* Lets go of what is no longer needed. Call it about once a second. */
void collector_tidy(Collector *collector, uint64_t now);
/*
 * Finds the waits that have gone on for `least_age` ns, and charges them as their stacks are read.
 * It calls `drain`, which must feed all records up to the present.
 */
void collector_sweep_waits(Collector *collector, uint64_t least_age, void (*drain)(void *context),
			   void *context);
/* Before a flush that someone waits for: has the vital signs read, and logs forks. */
void collector_refresh(Collector *collector, uint64_t now);
/* Before a flush: passes on how long threads have waited up to `time`, and sends for names. */
void collector_close_waits(Collector *collector, uint64_t time);

typedef struct {
	uint64_t samples;
	uint64_t weight;
} CounterTotal;

/* Of the samples fed so far. */
CounterTotal collector_total(const Collector *collector, uint32_t counter);
/* As tasks_list_running(). */
void collector_list_running(const Collector *collector, GPtrArray *names);
