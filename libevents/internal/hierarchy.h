/* Which hierarchy of cgroups the kernel's counters go by. */
#pragma once

#include <stdbool.h>

/* Whether the perf_event controller is bound to a hierarchy of version 1, mounted here or not. */
bool cgroups_are_version_1(void);
