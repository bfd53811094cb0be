/* Splits a stay off the CPU into its blocked, throttled and queued parts. */
#pragma once

#include "daemon/collect/waits/bpf/state.bpf.h"

/* Throttling ends on a timer, so a shorter delay has next to none in it. */
#define LEAST_THROTTLED (200 * MICROSECOND)

static __always_inline void note_queue(ThreadState *thread, const struct task_struct *task)
{
	if (!kernel_can_throttle())
		return;
	thread->queue = task->se.cfs_rq;
	thread->throttled = task->se.cfs_rq->throttled_clock_pelt_time;
}

static __always_inline void begin_wait(ThreadState *thread, struct task_struct *task, uint64_t now,
				       bool is_runnable)
{
	if (!is_runnable) {
		thread->sp = user_stack_pointer(task);
		thread->is_elsewhere = thread->usual_lead && thread->sp != thread->usual_sp;
		thread->expects_brief_wait &= blocked_part(thread)->to_point > (int64_t)MILLISECOND;
	}
	thread->woken = is_runnable ? now : 0;
	thread->run_delay = task->sched_info.run_delay;
	thread->jiffy = bpf_jiffies64();
	note_queue(thread, task);
	thread->since = now;
}

static __noinline uint64_t time_throttled(const ThreadState *thread)
{
	if (!kernel_can_throttle())
		return 0;
	const struct cfs_rq *queue = thread->queue;
	return BPF_CORE_READ(queue, throttled_clock_pelt_time) - thread->throttled;
}

static __always_inline void split_wait(const ThreadState *thread, const struct task_struct *task,
				       uint64_t since, uint64_t now, uint64_t *lengths)
{
	uint64_t runnable = now - since;
	if (thread->woken != since)
		runnable = lesser(now - (thread->woken > since ? thread->woken : since),
				  run_delay_on_arrival(task) - thread->run_delay);
	runnable = lesser(runnable, now - since);
	uint64_t throttled =
		runnable < LEAST_THROTTLED ? 0 : lesser(runnable, time_throttled(thread));
	uint64_t blocked = now - since - runnable;
	lengths[PART_BLOCKED] = thread->is_elsewhere ? 0 : blocked;
	lengths[PART_ELSEWHERE] = thread->is_elsewhere ? blocked : 0;
	lengths[PART_THROTTLED] = throttled;
	lengths[PART_QUEUED] = runnable - throttled;
}
