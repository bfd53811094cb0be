/*
 * Perf records in, samples out. It follows processes and their mappings, unwinds stacks, and hands
 * the result to a writer. All calls come from one thread, which in live use never waits for a disk:
 * files are read, and samples written, on two threads of the collector's own.
 */
#pragma once

#include "daemon/collect/machine.h"
#include "libsample/store/writer.h"

#include <linux/perf_event.h>

typedef struct Collector Collector;

/* The counter that wrote a record, which decides its layout. */
typedef struct {
	struct perf_event_attr attr;
	uint32_t counter; /* its index in the session's header; unused where it takes no samples */
	bool off_cpu;	  /* its samples are stacks at context switches, or its records switches */
} RecordSource;

typedef struct {
	Machine machine; /* what it points to must outlive the collector */
	bool keep_arguments;
	uint64_t file_age; /* as in WriterOptions */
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
