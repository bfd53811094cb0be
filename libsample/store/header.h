/* What a sample file says about its run: the machine, the counters, and what was not seen. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	FORMAT_VERSION = 2,
	HEADER_MAX_COUNTERS = 256,
	UUID_SIZE = 16,
	SUMMARY_MAX_LEVEL = 31,
};

#define NS_PER_SECOND INT64_C(1000000000)
#define NS_PER_MS (NS_PER_SECOND / 1000)

/* These values are stored. */
typedef enum {
	COUNTS_USER = 1 << 0,
	COUNTS_KERNEL = 1 << 1,
	COUNTS_HYPERVISOR = 1 << 2,
	COUNTS_BY_TIMER = 1 << 3,   /* the timer stood in for the event that was asked for */
	COUNTS_ON_REQUEST = 1 << 4, /* readers leave it out, and its losses, unless it is named */
} CounterFlags;

typedef struct {
	const char *name; /* "cpu-clock", "off-cpu" */
	const char *unit; /* of weights: "ns" for time */
	const char *pmu;
	uint32_t type; /* as in perf_event_attr */
	uint64_t config;
	uint64_t period;    /* events a sample, or 0 */
	uint64_t frequency; /* samples a second, or 0 */
	uint64_t unit_mask;
	CounterFlags flags;
} CounterInfo;

/* What a summary holds of one counter. */
typedef struct {
	uint64_t samples, weight; /* exact */
	uint64_t deviation; /* the root of the summed squares of the estimated rows' weights */
} CounterSums;

/* A summary stands for consecutive sample files of one run. For a sample file all of this is 0. */
typedef struct {
	uint32_t level; /* above that of all that it was made from */
	uint32_t last_sequence;
	uint64_t step;		  /* of its exact totals by time, in ns */
	uint64_t kept;		  /* how many samples' stacks its subsample has */
	bool addresses_estimated; /* its totals by leaf frame are exact only by function */
	const CounterSums *sums;  /* for each counter */
} SummaryInfo;

/* Strings are NULL and numbers 0 when unknown. */
typedef struct {
	const char *host;
	const char *boot_id;
	const char *architecture; /* as uname -m */
	const char *kernel_release;
	const char *cpu_type;
	uint32_t cpu_mhz;
	uint32_t cpu_count;
	uint64_t resolution; /* of the rows' times, in ns */
	size_t counter_count;
	const CounterInfo *counters;

	/* The writer fills in the rest. */
	uint32_t version;
	uint8_t uuid[UUID_SIZE]; /* the same in all files of a run, and in no others */
	uint32_t run;		 /* from 1, rising within a session */
	uint32_t sequence;	 /* of the file within its run, from 1 */
	SummaryInfo summary;
} Header;

/* Copies the strings and counters too. */
Header *header_copy(const Header *header);
void header_free(Header *header);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Header, header_free)

/*
 * Facts about a run are texts under a key; numbers are decimal. Any may be missing. Those known
 * only at the end are in the run's last file.
 */
#define FACT_SOURCE "source"	 /* record, daemon, perf.data, oprofile or folded */
#define FACT_SCOPE "scope"	 /* command, pids, cgroups or system */
#define FACT_TARGET "target"	 /* the pids or cgroups, with commas between */
#define FACT_COMMAND "command"	 /* its name; with arguments only if the user asked */
#define FACT_UNWINDER "unwinder" /* bpf, copy, fp or none */
#define FACT_UNWINDER_REASON "unwinder-reason"
#define FACT_WALL_TIME "wall-time"     /* ns */
#define FACT_USER_TIME "user-time"     /* ns */
#define FACT_SYSTEM_TIME "system-time" /* ns */
#define FACT_EXIT_STATUS "exit-status" /* as a shell gives it */
/* In the run so far: stacks that ran an interpreter, and those of them with only native frames. */
#define FACT_RUNTIME_STACKS "runtime-stacks"
#define FACT_RUNTIME_MISSED "runtime-missed"

/* These values are stored. */
typedef enum {
	LOSS_RING = 0,	    /* the kernel's ring was full */
	LOSS_QUEUE = 1,	    /* the collector could not keep up */
	LOSS_DISK = 2,	    /* a write failed */
	LOSS_MALFORMED = 3, /* a record made no sense */
	LOSS_SIDE_BAND = 4, /* not samples: records of mappings, forks and exits */
	LOSS_THROTTLE = 5,  /* not samples: times that the kernel paused a counter */
	LOSS_OTHER = 6,	    /* also stands for a reason that only a later tally knows */
	LOSS_SKIPPED = 7,   /* the kernel did not run the BPF unwinder, as another program ran */
	LOSS_REASON_COUNT
} LossReason;

/* A word for JSON and tables: "ring", "queue". */
const char *loss_reason_name(LossReason reason);
/* Whether losses of this kind count samples, and so belong in the total of those lost. */
bool loss_reason_counts_samples(LossReason reason);

typedef struct {
	int64_t time; /* as the samples': monotonic for a writer, wall from a reader */
	uint32_t counter;
	LossReason reason;
	uint64_t count;
	uint64_t duration; /* of throttling, in ns, when known */
} Loss;

/* [start, end), in ns since the epoch. */
typedef struct {
	int64_t start, end;
} TimeRange;

#define ALL_TIME ((TimeRange){ INT64_MIN, INT64_MAX })

/* Why sampling did not run, or was not kept. These values are stored. */
typedef enum {
	GAP_UNKNOWN = 0,
	GAP_DIRECTORY_GONE = 1, /* the session's directory was removed or replaced */
	GAP_SOCKET_GONE = 2,	/* the daemon's socket was removed or replaced */
	GAP_CGROUP_GONE = 3,	/* a cgroup that was to be sampled did not exist */
	GAP_REASON_COUNT
} GapReason;

/* A word for JSON and tables: "cgroup-gone". */
const char *gap_reason_name(GapReason reason);

/* It may overlap the intervals of sampling, as when one of several cgroups was gone. */
typedef struct {
	TimeRange range; /* monotonic for a writer, wall from a reader */
	GapReason reason;
	const char *subject; /* the path of what was gone, or NULL */
} Gap;

/* Whether they have one cause, and `later` starts within `earlier` or at its end. */
bool gap_continues(const Gap *earlier, const Gap *later);

/* The range of the rows that `range` selects: the slots of `resolution` ns that start within it. */
TimeRange time_range_in_slots(TimeRange range, uint64_t resolution);

/*
 * The part of `range` that a summary's totals by time cover exactly: it ends on whole steps, unless
 * it ends outside the summary's `span`. It may be empty.
 */
TimeRange summary_exact_range(const SummaryInfo *summary, TimeRange span, TimeRange range);

/* One moment on both clocks, in ns. */
typedef struct {
	uint64_t monotonic;
	int64_t wall;
} ClockPair;

ClockPair clock_pair_now(void);
