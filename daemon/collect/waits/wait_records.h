/* What wait_tracker.bpf.c reports, and the memory by which it is steered. Times are in ns. */
#pragma once

#include "daemon/unwind/registers.h"

#include <stdbool.h>
#include <stdint.h>

/* Tells these records from the unwinder's and from traces, which share their ring. */
#define WAIT_TAG (UINT64_MAX - 1)

enum {
	WAIT_KERNEL_DEPTH = 48,
	COMM_SIZE = 16,
};

/* The parts of one stay off the CPU, in order. Any may be empty, and one of the first two is. */
typedef enum {
	PART_BLOCKED,	/* at the thread's usual place */
	PART_ELSEWHERE, /* blocked at any other */
	PART_THROTTLED,
	PART_QUEUED,
	PART_COUNT
} WaitPart;

typedef enum {
	REPORT_WAIT_ENDED,
	REPORT_WAKER, /* only `time` is set, and the waiter's `id` and `since` */
	REPORT_EXEC,
	REPORT_THREAD_ENDED,
	REPORT_SWEEP,
} ReportKind;

typedef struct {
	uint64_t total;	 /* the part's time since the thread got its id, including `length` */
	uint64_t count;	 /* the ended waits that began in this part, over the same time */
	uint64_t length; /* in the wait that is reported */
	/*
	 * How much of `length`, counted from its end, this report's stack stands for. The rest is
	 * charged to the stack of an earlier report.
	 */
	uint64_t stacked;
} PartReport;

/* One thread's totals, and its latest wait. As totals only grow, a lost report loses no time. */
typedef struct {
	uint64_t tag;
	uint64_t id; /* of the thread, and never another's */
	uint64_t cgroup;
	uint64_t time;
	uint64_t started;   /* when it got its id */
	uint64_t previous;  /* the time of its last report, sweeps aside */
	uint64_t since;	    /* when the wait began; `time` if there is none */
	uint32_t pid, tid;  /* in our pid namespace */
	uint32_t sequence;  /* how many reports of ended waits the thread has made */
	uint8_t kind;	    /* a ReportKind */
	uint8_t long_parts; /* a bit for each part whose stack stands for no later waits */
	bool in_io;
	bool has_stack; /* it is the start of a StackReport, or in a sweep of an OpenWaitReport */
	PartReport parts[PART_COUNT];
} WaitReport;

typedef struct {
	uint64_t depth;
	uint64_t frames[WAIT_KERNEL_DEPTH]; /* the leaf first */
} KernelStack;

/* A thread that had a hand in another's wait. */
typedef struct {
	uint32_t pid, tid; /* 0 outside our pid namespace */
	uint64_t cgroup;
	bool exists, is_in_scope;
	char comm[COMM_SIZE];
} OtherThread;

typedef struct {
	WaitReport report;
	bool has_user_stack; /* the unwinder's record of that stack comes just before this one */
	OtherThread other;   /* the waker; else the one that last had a long turn in its place */
	KernelStack kernel;  /* cut to its depth */
} StackReport;

/* A sweep's report of where a thread is still waiting. */
typedef struct {
	WaitReport report;
	uint64_t runs; /* how often it has been given a CPU, as in /proc/TID/schedstat */
	Registers registers;
	bool is_64_bit;
	KernelStack kernel;
} OpenWaitReport;

typedef enum {
	TRACK_ALL,
	TRACK_CGROUPS,
	TRACK_PROCESSES, /* and all that they start */
	TRACK_COMMAND,	 /* the same, but starting at the command's exec */
} TrackedScope;

/* Which waits get a stack. */
typedef struct {
	/* Every wait of this length does. Shorter ones are sampled, about this far apart. */
	uint64_t spacing;
	/* A wait of this length gets one too, about once in each `spacing` of time. */
	uint64_t least_long;
	uint64_t unusual_spacing; /* in place of `spacing`, for all parts but PART_BLOCKED */
	uint64_t first_point;	  /* how much a new thread waits before its first sample */
	uint64_t checkpoint;	  /* a thread that switches reports its totals this often */
	uint64_t burst; /* the stacks that one CPU may take in 67 ms, for each StackReason */
} StackPolicy;

/* Each reason to take a stack has a budget of its own. */
typedef enum {
	STACK_FOR_USUAL,   /* by `spacing` */
	STACK_FOR_UNUSUAL, /* by `unusual_spacing` */
	STACK_REASON_COUNT
} StackReason;

/* Our pid namespace, as the kernel knows it. */
typedef struct {
	uint64_t address, level;
} PidNamespace;

typedef struct {
	StackPolicy policy;
	int64_t time_offset; /* our monotonic clock less the kernel's */
	uint32_t is_on;
	uint32_t scope;	      /* a TrackedScope */
	uint32_t scope_epoch; /* it rises when the cgroups have changed */
	uint64_t least_swept; /* a sweep leaves a wait alone that is younger */
	PidNamespace pid_namespace;
	uint64_t last_id __attribute__((aligned(64)));
	uint64_t stacks_taken[STACK_REASON_COUNT];
	uint64_t threads_swept;
	bool has_seen_throttling;
} WaitControl;
