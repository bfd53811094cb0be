/*
 * The time that threads spend off the CPU. Records of context switches time every wait, so totals
 * are exact. Stacks are sampled, and under heavy switching most are left out: a short wait without
 * one is charged to the thread's last stack of the same kind, blocked or preempted.
 */
#pragma once

#include "daemon/collect/outlet.h"
#include "daemon/collect/processes/cgroup_names.h"
#include "daemon/collect/processes/tasks.h"
#include "daemon/collect/stacks/resolver.h"

typedef struct Waits Waits;

typedef struct {
	const Machine *machine;
	Loader *loader;
	Tasks *tasks;
	CgroupNames *cgroups;
	Resolver *resolver;
	RuntimeStacks *runtimes;
	Outlet *outlet;
	uint32_t counter;
	bool by_cgroup; /* as in CollectorOptions */
} WaitsOptions;

Waits *waits_new(const WaitsOptions *options);
/* After loader_stop(), and after waits_close(). */
void waits_free(Waits *waits);

/* The threads of this process that are blocked have been so since waits_new(). */
void waits_attach(Waits *waits, uint32_t pid);

/* The stack of the switch that comes next in that thread. */
void waits_take_stack(Waits *waits, RawSample *raw);
void waits_switch(Waits *waits, const Stamp *stamp, uint16_t misc);
/* A new thread waits for its first turn. Call this once the tasks know of it. */
void waits_fork(Waits *waits, const TaskRecord *record);
void waits_exit(Waits *waits, const TaskRecord *record);

/* Looks in /proc for the stacks of long waits that have none. Call it about once a second. */
void waits_probe(Waits *waits, uint64_t now);
/* Goes on with those looks, and with the ones at the start. Call it after loaders have run. */
void waits_advance(Waits *waits);

/* Charges what open waits have lasted up to `time`. They go on from there. */
void waits_close(Waits *waits, uint64_t time);
