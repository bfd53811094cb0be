/* What a Collector is made of. Only for collector.c and dispatch.c. */
#pragma once

#include "daemon/collect/collector.h"
#include "daemon/collect/log/deaths.h"
#include "daemon/collect/log/fork_storms.h"
#include "daemon/collect/memory/allocations.h"
#include "daemon/collect/memory/growth.h"
#include "daemon/collect/stacks/bpf_stacks.h"
#include "daemon/collect/vitals/vital_signs.h"
#include "daemon/collect/waits/switch_waits.h"
#include "daemon/collect/waits/tracked_waits.h"

#include <stdatomic.h>

struct Collector {
	Machine machine;
	GStringChunk *names;
	Writer *writer;
	WriterQueue *writer_queue;
	Loader *loader;
	size_t memory_limit;
	size_t most_beside_caches; /* in bytes, since freed memory was last given back */
	Budget budget;
	LoadContext load_context;
	atomic_bool names_demanded;
	Binaries binaries;
	HeldFiles *held;
	GeneratedCodes generated;
	MappedFiles *files;
	RuntimeStacks *runtimes;
	CodeSources sources;
	Tasks *tasks;
	CgroupNames *cgroups;
	KernelMap *kernel;     /* NULL in a replay */
	BpfStacks *bpf_stacks; /* NULL without the in-kernel unwinder */
	Resolver *resolver;
	Allocations *allocations; /* these two are NULL unless the header has their counters */
	Growth *growth;
	WaitSources wait_sources;
	WaitTracker *tracker;
	TrackedWaits *tracked_waits; /* at most one of these two is not NULL */
	SwitchWaits *switch_waits;
	Deaths deaths;
	ForkStorms *storms; /* these two are NULL unless it keeps a log */
	VitalSigns *vitals;
	uint64_t doubted_until; /* records of mappings may be missing until then; else 0 */
	uint64_t tidies;
	uint64_t records;
	CounterTotal totals[HEADER_MAX_COUNTERS];
	UserStack stack;
};

/* Evicts until the caches fit beside what cannot be evicted. */
void collector_trim(Collector *collector);
