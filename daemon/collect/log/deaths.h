/* Turns the reports of crashes and kills into log entries, and a crash's stack into a sample. */
#pragma once

#include "daemon/collect/log/death_report.h"
#include "daemon/collect/processes/cgroup_names.h"
#include "daemon/collect/processes/tasks.h"
#include "daemon/collect/stacks/resolver.h"
#include "daemon/collect/writer_queue.h"

/* Fill in all members but the last. What they point to must outlive it. */
typedef struct {
	const char *const *roots; /* the watched cgroups; NULL for a scope of processes */
	Tasks *tasks;
	CgroupNames *cgroups;
	Resolver *resolver;
	WriterQueue *writer_queue;
	DeathReport last_crash;
} Deaths;

/* False for another sort of record. */
bool death_report_decode(const void *data, size_t size, DeathReport *report);

/* Whether the report is of a process in scope, and does not repeat the last crash. */
bool deaths_want(Deaths *deaths, const DeathReport *report);
/* Logs the death. `raw` is the stack of the crash, or NULL. */
void deaths_take(Deaths *deaths, const DeathReport *report, uint64_t time, RawSample *raw);
