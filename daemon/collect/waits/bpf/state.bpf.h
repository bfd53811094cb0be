/* The wait tracker's maps: what it keeps for each thread and CPU. */
#pragma once

#include "daemon/collect/waits/bpf/kernel_tasks.bpf.h"

#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL

typedef struct {
	uint64_t total, count;
	int64_t to_point; /* the ns of short waits that are left until the next sample */
	uint64_t spacing; /* of the last sample since an exec, or 0 */
} PartState;

typedef struct {
	uint64_t id;	/* 0 while it is out of scope */
	uint64_t since; /* 0 while it runs */
	uint64_t woken; /* 0 while it is blocked */
	uint64_t run_delay;
	/* The group's run queue that it waits on, and how long that had been throttled. */
	const struct cfs_rq *queue;
	uint64_t throttled;
	uint64_t reported_at, started;
	uint64_t credit_at; /* from then on, a wait of `least_long` gets its stack */
	uint64_t placed;    /* `since`, once a sweep has told where it waits */
	uint64_t first_sp;  /* of a thread that was born with a stack of its own; else 0 */
	/* The stack pointer at which it has lately been blocked the most, and by how many ns. */
	uint64_t usual_sp, usual_lead;
	uint64_t usual_since;
	uint64_t sp; /* of its latest blocked wait */
	const struct css_set *cgroups;
	uint32_t scope_epoch;
	uint32_t sequence;
	uint32_t jiffy; /* at `since` */
	/* Its next wait is unlikely to get a stack, unless it lasts into another jiffy. */
	bool expects_brief_wait;
	bool is_elsewhere; /* `sp` was not the usual one */
	bool is_held;	   /* it is the command, which comes into scope at its exec */
	PartState parts[PART_COUNT];
} ThreadState;

typedef struct {
	/* The current 67 ms window of time, and the stacks taken in it. */
	uint64_t window, stacks[STACK_REASON_COUNT];
	/* The task that `waiter` is of, and its switch_count() as it gets the CPU. */
	uint64_t pending_task, pending_switches;
	OtherThread hog;    /* the last thread to have a long turn on this CPU */
	uint64_t hog_until; /* when that turn ended */
	StackReport waiter, waker;
	WaitReport unseen;
} CpuState;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(WaitControl));
} tally_control SEC(".maps");

/* Entries are never made under the scheduler's locks, where an allocation could deadlock. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, ThreadState);
} tally_threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(CpuState));
} tally_cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(OpenWaitReport));
} tally_place SEC(".maps");

/* The ids of the cgroups or processes that the scope names. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(uint64_t));
	__uint(value_size, sizeof(bool));
} tally_scope SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(uint32_t));
} tally_interrupt SEC(".maps");

static __always_inline void *only_value(void *map)
{
	uint32_t zero = 0;
	return bpf_map_lookup_elem(map, &zero);
}

static __always_inline WaitControl *control_if_on(void)
{
	WaitControl *control = only_value(&tally_control);
	return control && control->is_on ? control : NULL;
}

static __always_inline ThreadState *state_of(struct task_struct *task)
{
	return bpf_task_storage_get(&tally_threads, task, NULL, 0);
}

static __always_inline PartState *blocked_part(ThreadState *thread)
{
	return thread->is_elsewhere ? &thread->parts[PART_ELSEWHERE] : &thread->parts[PART_BLOCKED];
}

static __always_inline uint64_t time_now(const WaitControl *control)
{
	return bpf_ktime_get_ns() + control->time_offset;
}

static __always_inline uint64_t lesser(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static __always_inline bool is_named(uint64_t id)
{
	return bpf_map_lookup_elem(&tally_scope, &id);
}
