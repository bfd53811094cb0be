/*
 * The time that threads spend off the CPU, where the wait tracker cannot run. Records of context
 * switches time every wait, so totals are exact. Stacks are sampled, and under heavy switching most
 * are left out: a short wait without one is charged to the thread's last stack of the same kind,
 * blocked or preempted.
 */
#pragma once

#include "daemon/collect/waits/wait_sources.h"

typedef struct SwitchWaits SwitchWaits;

/* `by_cgroup` is as in CollectorOptions. */
SwitchWaits *switch_waits_new(const WaitSources *sources, bool by_cgroup);
/* After loader_stop(), and after switch_waits_close(). */
void switch_waits_free(SwitchWaits *waits);

/* Looks for the process's blocked threads, whose waits count from switch_waits_new(). */
void switch_waits_attach(SwitchWaits *waits, uint32_t pid);

/* The stack of the switch that comes next in that thread. */
void switch_waits_take_stack(SwitchWaits *waits, RawSample *raw);
void switch_waits_take_switch(SwitchWaits *waits, const RecordStamp *stamp, uint16_t misc);
/* A new thread waits for its first turn. Call this once the tasks know of it. */
void switch_waits_fork(SwitchWaits *waits, const TaskRecord *record);
void switch_waits_exit(SwitchWaits *waits, const TaskRecord *record);

/* Looks in /proc for the stacks of long waits that have none. Call it about once a second. */
void switch_waits_probe(SwitchWaits *waits, uint64_t now);
/* Continues what switch_waits_probe() and switch_waits_attach() began, after loaders have run. */
void switch_waits_advance(SwitchWaits *waits);

/* Charges what open waits have lasted up to `time`. They go on from there. */
void switch_waits_close(SwitchWaits *waits, uint64_t time);
