/*
 * Turns perf records into samples. It follows processes and their mappings, unwinds stacks, and
 * hands the result to a writer. All calls come from one thread, which in live use never waits for a
 * disk: files are read, and samples written, on the collector's own threads.
 */
#pragma once

#include "daemon/collect/machine.h"
#include "daemon/collect/waits/wait_tracker.h"
#include "daemon/collect/writer_queue.h"
#include "daemon/runtimes/pinned_readers.h"
#include "daemon/unwind/kernel_unwinder.h"

#include <linux/perf_event.h>

typedef struct Collector Collector;
typedef struct Allocations Allocations;

typedef enum {
	SOURCE_SAMPLES,	     /* and any other records */
	SOURCE_SIDE_BAND,    /* mappings, names, forks and exits */
	SOURCE_SWITCHES,     /* records of context switches, which time the waits */
	SOURCE_WAIT_STACKS,  /* the stacks sampled just before those switches; any may be missing */
	SOURCE_USER_STACKS,  /* the BPF unwinder's stacks, each just before its sample */
	SOURCE_WAIT_REPORTS, /* the wait tracker's reports, each after its user stack */
	SOURCE_DEATHS,	     /* the signal watch's reports, each after its user stack */
	SOURCE_IGNORED,
	SOURCE_FREES,	  /* marks of the preloaded library that need no stack */
	SOURCE_DATA_MAPS, /* mappings that hold no code, which tell what a page fault was on */
} SourceRole;

/* What the samples of SOURCE_SAMPLES stand for. */
typedef enum {
	SAMPLES_OF_EVENTS,
	SAMPLES_OF_ALLOCATIONS, /* they are the preloaded library's marks */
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
	KernelUnwinder *unwinder; /* NULL for none; must outlive the collector */
	PinnedReaders *readers;	  /* trace runtimes when there is no unwinder; must outlive it */
	bool no_runtimes;	  /* leaves out the frames of language runtimes */
	bool is_daemon;		  /* keeps less in memory, and so loads more things twice */
	bool keep_arguments;
	/* Times the waits if the header has the counter off-cpu. NULL to go by switch records. */
	WaitTracker *tracker;
	bool sees_all_processes; /* the records of mappings cover the whole machine */
	bool by_cgroup;		 /* a thread's records stop when it moves to another cgroup */
	/* Whether to keep a log and vital signs, as the daemon does. */
	bool keeps_log;
	/*
	 * The cgroups that the log and vital signs cover, with all below them. NULL for a scope of
	 * processes. It must outlive the collector.
	 */
	const char *const *cgroups;
} CollectorOptions;

/* Starts a run in `session`, which must outlive the collector. */
Collector *collector_new(const CollectorOptions *options, Session *session, const Header *header);
void collector_free(Collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collector, collector_free)

/*
 * Takes records in order of time, each aligned to 8 bytes. It ignores kinds that it does not use.
 */
void collector_feed(Collector *collector, const RecordSource *source,
		    const struct perf_event_header *record);

/* Completes the samples that wait, and stops the threads. Then close the writer. */
void collector_finish(Collector *collector);

/* For writing facts, clocks and intervals. In live use, only call it directly once finished. */
Writer *collector_writer(Collector *collector);

/* The rest is for live records. */

/* Until collector_finish(), the writer is reached through this queue. */
WriterQueue *collector_writer_queue(Collector *collector);

/* Learns about a process that was running before its records began. */
void collector_attach(Collector *collector, uint32_t pid);

/*
 * Records of mappings may be missing from the last one that was fed until `time`. Samples up to
 * then get no user frames, and after it every process is read from /proc again.
 */
void collector_doubt_mappings(Collector *collector, uint64_t time);

/* Records of `source`, which is SOURCE_FREES or SOURCE_DATA_MAPS, may be missing until `time`. */
void collector_doubt_memory(Collector *collector, const RecordSource *source, uint64_t time);
/* Whether its buffers are filling up, so that samples that can be held back should be. */
bool collector_is_behind(const Collector *collector);
/* NULL unless the header has the counters of --alloc. */
const Allocations *collector_allocations(const Collector *collector);

/* Polls as readable when something has been loaded: call collector_advance() then. */
int collector_fd(const Collector *collector);
/*
 * Call it when all records up to `time` have been fed. True if some work waits only for later
 * records, so that the caller should drain the rings and call again at once.
 */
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
/* Before a flush that someone waits for: starts a reading of vital signs, and logs fork storms. */
void collector_refresh(Collector *collector, uint64_t now);
/* Before a flush: charges open waits up to `time`, and starts loaders on the missing names. */
void collector_prepare_flush(Collector *collector, uint64_t time);

typedef struct {
	uint64_t samples;
	uint64_t weight;
} CounterTotal;

/* One counter's total over the samples fed so far. */
CounterTotal collector_total(const Collector *collector, uint32_t counter);
/* As tasks_list_running(). */
void collector_list_running(const Collector *collector, GPtrArray *names);
