/*
 * Notices CPUs that come online. Asking the CPUs interrupts every one of them, so it does that only
 * after a device event or a suspend, and otherwise once a minute.
 */
#pragma once

#include "libevents/cpus.h"

typedef struct CpuWatch CpuWatch;

/* Open it before the counters that it looks after. NULL without the right to count whole CPUs. */
CpuWatch *cpu_watch_new(void);
void cpu_watch_free(CpuWatch *watch);

/* The CPUs that came online since the last call, even if no call saw them offline. */
bool cpu_watch_check(CpuWatch *watch, TallyCpus *arrived, TallyError *error);
