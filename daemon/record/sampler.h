/* Opens as much of what the settings ask for as the machine allows, and says what it left out. */
#pragma once

#include "daemon/record/cgroup_watch.h"
#include "daemon/record/counters.h"
#include "daemon/record/cpu_watch.h"

typedef struct {
	Scope *scope;
	TallyEventList *events;
	PlanLimits limits;
	Plan *plan;
	Counters *counters;	/* not yet enabled */
	CpuWatch *cpus;		/* NULL where counters must follow threads */
	PinnedReaders *readers; /* NULL unless runtimes are read beside copies of stacks */
	CgroupWatch *cgroups;
	char *unwinder_reason; /* why stacks are not unwound in the kernel; else NULL */
	char *tracker_reason;  /* why the wait tracker is wanted but not in use; else NULL */
	char *signals_reason;  /* why the signal watch could not be had; else NULL */
} Sampler;

/* `command` is as for scope_new(). */
Sampler *sampler_open(const Settings *settings, pid_t command, GError **error);
void sampler_close(Sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sampler, sampler_close)

/* For FACT_UNWINDER. */
const char *sampler_unwinder(const Sampler *sampler);
/* Sentences on what was asked for and is not done. */
GPtrArray *sampler_notes(const Sampler *sampler, const Settings *settings);
/* Why the daemon keeps no waits, as a clause from g_malloc(). NULL if it keeps them. */
char *sampler_why_no_waits(const Sampler *sampler, const Settings *settings);
/* Why crashes and kills are not logged, as a clause from g_malloc(). NULL if they are. */
char *sampler_why_no_deaths(const Sampler *sampler);
