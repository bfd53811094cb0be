/* The vital signs of a host or of one cgroup, over a few seconds. */
#pragma once

#include "libsample/store/header.h"

/* These values are stored. The first is a level, and the others are sums over a reading's time. */
typedef enum {
	VITAL_MEMORY = 0, /* resident bytes: anonymous, and of files that are mapped */
	VITAL_READ = 1,	  /* bytes from disks */
	VITAL_WRITTEN = 2,
	VITAL_CPU_STALL = 3, /* ns in which some thread was stalled for a CPU */
	VITAL_MEMORY_STALL = 4,
	VITAL_IO_STALL = 5,
	VITAL_THROTTLED = 6, /* ns, summed over CPUs */
	VITAL_COUNT
} Vital;

typedef struct {
	TimeRange when;	       /* monotonic for a writer, wall from a reader */
	const char *cgroup;    /* NULL for the whole host */
	const char *host_name; /* as a Thread's */
	unsigned known;	       /* a bit for each Vital that was measured; the others are 0 */
	uint64_t values[VITAL_COUNT];
} VitalReading;

/* A value is stored as a whole number of these. */
static inline uint64_t vital_grain(Vital vital)
{
	return vital == VITAL_MEMORY ? 64 << 10 : vital <= VITAL_WRITTEN ? 4 << 10 : 1000000;
}
