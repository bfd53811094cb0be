/* Turns the reports of crashes and kills into log entries, and a crash's stack into a sample. */
#pragma once

#include "daemon/collect/log/death_report.h"
#include "daemon/collect/outlet.h"
#include "daemon/collect/processes/cgroup_names.h"
#include "daemon/collect/processes/tasks.h"
#include "daemon/collect/stacks/resolver.h"

/* Fill in all but the last. What it points to must outlive it. */
typedef struct {
	const char *const *roots; /* the cgroups that are watched; NULL where processes are */
	Tasks *tasks;
	CgroupNames *cgroups;
	Resolver *resolver;
	Outlet *outlet;
	DeathReport last_crash;
} Deaths;

/* False for another sort of record. */
bool death_report_decode(const void *data, size_t size, DeathReport *report);

/* Whether it is of a process in scope, and the first of that process. */
bool deaths_want(Deaths *deaths, const DeathReport *report);
/* `raw` is its stack, or NULL. */
void deaths_take(Deaths *deaths, const DeathReport *report, uint64_t time, RawSample *raw);
