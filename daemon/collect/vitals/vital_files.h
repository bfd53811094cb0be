/* What /proc and cgroupfs count of the vital signs. A read may wait for a process that is stuck. */
#pragma once

#include "libsample/store/vitals.h"

/* Where they are mounted. */
typedef struct {
	char *procfs, *sysfs;
	int cgroupfs; /* a descriptor, or -1 */
} VitalMounts;

/* Memory is a level. The other values are totals since the host or the cgroup began. */
typedef struct {
	unsigned known; /* as a VitalReading's */
	uint64_t values[VITAL_COUNT];
	/* The disk bytes are summed over processes, so they fall when one ends. */
	bool is_io_of_processes;
	unsigned processes; /* how many had to be read */
} VitalCounts;

VitalCounts vital_counts_of_host(const VitalMounts *mounts);
/* `cgroup` is its path from the root of the hierarchy. None is known if it is gone. */
VitalCounts vital_counts_of_cgroup(const VitalMounts *mounts, const char *cgroup);
/* For a cgroup that has children: the memory and disk bytes of its own processes. */
VitalCounts vital_counts_of_parent(const VitalMounts *mounts, const char *cgroup);
