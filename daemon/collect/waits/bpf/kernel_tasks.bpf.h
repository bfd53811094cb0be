/* What BPF programs read of the kernel's tasks. libbpf relocates each member at load time. */
#pragma once

#include "daemon/collect/waits/wait_records.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct rq {
	uint64_t clock;
};

struct cfs_rq {
	struct rq *rq;
	uint64_t throttled_clock_pelt_time;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned level;
	struct upid numbers[1];
};

struct kernfs_node {
	uint64_t id;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
};

struct sched_entity {
	struct cfs_rq *cfs_rq;
};

struct sched_info {
	unsigned long pcount;
	unsigned long long run_delay, last_arrival, last_queued;
};

struct task_struct {
	unsigned __state, flags;
	int pid, on_cpu;
	unsigned in_iowait : 1;
	struct sched_entity se;
	struct sched_info sched_info;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct css_set *cgroups;
	char comm[COMM_SIZE];
	unsigned long nvcsw, nivcsw;
};

struct pt_regs {
	unsigned long orig_ax, sp;
	int syscallno;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};
#pragma clang attribute pop

enum cgroup_subsys_id {
	perf_event_cgrp_id
};

static __always_inline bool is_kernel_thread(const struct task_struct *task)
{
	const unsigned pf_kthread = 0x00200000;
	return task->flags & pf_kthread;
}

/* The member's size differs between kernels. */
static __always_inline bool is_running(const struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

static __always_inline bool is_exiting(const struct task_struct *task)
{
	const unsigned pf_exiting = 4;
	return task->flags & pf_exiting;
}

static __always_inline uint64_t switch_count(const struct task_struct *task)
{
	return task->nvcsw + task->nivcsw;
}

static __always_inline uint64_t user_stack_pointer(struct task_struct *task)
{
	return ((const struct pt_regs *)bpf_task_pt_regs(task))->sp;
}

/* The kernel sets the system call number to -1 when an interrupt or a fault ends user mode. */
static __always_inline bool is_in_system_call(struct task_struct *task)
{
	const struct pt_regs *registers = (const void *)bpf_task_pt_regs(task);
#ifdef TARGET_x86
	return (long)BPF_CORE_READ(registers, orig_ax) >= 0;
#else
	return BPF_CORE_READ(registers, syscallno) >= 0;
#endif
}

static __always_inline const struct upid *pid_at_level(const struct pid *pid, uint64_t level)
{
	uint64_t address = (uint64_t)pid + bpf_core_field_offset(pid->numbers);
	return (const void *)(address + level * bpf_core_type_size(struct upid));
}

/* It must run in one of our own threads. */
static __always_inline void learn_pid_namespace(PidNamespace *ours)
{
	const struct task_struct *current = (const void *)bpf_get_current_task();
	const struct pid *pid = BPF_CORE_READ(current, thread_pid);
	ours->level = BPF_CORE_READ(pid, level);
	const struct upid *number = pid_at_level(pid, ours->level);
	ours->address = (uint64_t)BPF_CORE_READ(number, ns);
}

/* 0 for a task outside that namespace, or one that is gone. */
static __always_inline uint32_t id_in_namespace(const struct task_struct *task,
						const PidNamespace *ours)
{
	const struct pid *pid = BPF_CORE_READ(task, thread_pid);
	if (BPF_CORE_READ(pid, level) < ours->level)
		return 0;
	const struct upid *number = pid_at_level(pid, ours->level);
	return (uint64_t)BPF_CORE_READ(number, ns) == ours->address ? BPF_CORE_READ(number, nr) : 0;
}

/* In the hierarchy that the perf_event controller is on, as samples have it. */
static __always_inline const struct cgroup_subsys_state *
cgroup_state(const struct task_struct *task)
{
	const struct css_set *set = BPF_CORE_READ(task, cgroups);
	const struct cgroup_subsys_state *state = NULL;
	uint64_t index = bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id);
	bpf_probe_read_kernel(&state, sizeof state,
			      (const char *)set + bpf_core_field_offset(set->subsys) +
				      index * sizeof state);
	return state;
}

static __always_inline uint64_t cgroup_id(const struct cgroup_subsys_state *state)
{
	return BPF_CORE_READ(state, cgroup, kn, id);
}

/* As /proc/TID/schedstat will have it once the task runs. Its run queue must be locked. */
static __always_inline uint64_t run_delay_on_arrival(const struct task_struct *task)
{
	uint64_t queued_at = task->sched_info.last_queued;
	return task->sched_info.run_delay +
	       (queued_at ? task->se.cfs_rq->rq->clock - queued_at : 0);
}

/* How long the running task has had the CPU, in ns, as of the last switch or tick. */
static __always_inline uint64_t length_of_turn(const struct task_struct *task)
{
	return task->se.cfs_rq->rq->clock - task->sched_info.last_arrival;
}

static __always_inline bool kernel_can_throttle(void)
{
	return bpf_core_field_exists(((struct cfs_rq *)0)->throttled_clock_pelt_time);
}
