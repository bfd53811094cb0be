/* Which threads the wait tracker follows. */
#pragma once

#include "daemon/collect/waits/bpf/state.bpf.h"

enum {
	MAX_CGROUP_DEPTH = 32,
};

static __noinline bool is_in_cgroups(const struct task_struct *task)
{
	const struct cgroup_subsys_state *state = cgroup_state(task);
	for (int depth = 0; state && depth < MAX_CGROUP_DEPTH; depth++) {
		if (is_named(cgroup_id(state)))
			return true;
		state = BPF_CORE_READ(state, parent);
	}
	return false;
}

static __noinline void enter_scope(WaitControl *control, ThreadState *thread)
{
	thread->since = thread->sequence = 0;
	thread->reported_at = thread->started = time_now(control);
	thread->credit_at = thread->reported_at + control->policy.first_point;
	for (int part = 0; part < PART_COUNT; part++)
		thread->parts[part] = (PartState){ .to_point = control->policy.first_point };
	thread->id = __sync_fetch_and_add(&control->last_id, 1) + 1;
}

/* True if the thread has just come into scope. One that leaves loses its unreported short waits. */
static __always_inline bool follow_cgroups(WaitControl *control, ThreadState *thread,
					   const struct task_struct *task)
{
	if (control->scope != TRACK_CGROUPS ||
	    (thread->cgroups == task->cgroups && thread->scope_epoch == control->scope_epoch))
		return false;
	thread->cgroups = task->cgroups;
	thread->scope_epoch = control->scope_epoch;
	if (!is_in_cgroups(task)) {
		thread->id = thread->since = 0;
		return false;
	}
	if (thread->id)
		return false;
	enter_scope(control, thread);
	return true;
}

static __always_inline ThreadState *add_thread(WaitControl *control, struct task_struct *task)
{
	if (is_kernel_thread(task) || !id_in_namespace(task, &control->pid_namespace))
		return NULL;
	return bpf_task_storage_get(&tally_threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}
