/* The parts of a collector that its waits draw on. All must outlive them. */
#pragma once

#include "daemon/collect/processes/cgroup_names.h"
#include "daemon/collect/processes/tasks.h"
#include "daemon/collect/stacks/resolver.h"
#include "daemon/collect/writer_queue.h"

typedef struct {
	const Machine *machine;
	Loader *loader;
	Tasks *tasks;
	CgroupNames *cgroups;
	Resolver *resolver;
	RuntimeStacks *runtimes;
	WriterQueue *writer_queue;
	uint32_t counter; /* the one in the header that takes the waits */
} WaitSources;
