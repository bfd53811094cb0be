/* The names of the counters of memory, which both collectors and readers know. */
#pragma once

#define BYTES_UNIT "bytes"

/* All have the thread and stack of the allocation. */
#define ALLOC_EVENT "alloc-bytes"
#define FREED_EVENT "freed-bytes"
#define EXITED_EVENT "exited-bytes" /* still held when its process ended */
#define PEAK_EVENT "peak-bytes"	    /* held at the moment when the most was held */
#define LIVE_EVENT "live-bytes"	    /* not stored: allocated, less freed and exited */

#define GROWTH_EVENT "growth-bytes"
/* Changes of a process's anonymous resident memory, without stacks, and what it had at its end. */
#define ROSE_EVENT "resident-rise-bytes"
#define FELL_EVENT "resident-fall-bytes"
#define LAST_RESIDENT_EVENT "resident-exit-bytes"
