/* Adds up a wait that has ended, and reports it if it is chosen. */
#pragma once

#include "daemon/collect/waits/bpf/choice.bpf.h"
#include "daemon/collect/waits/bpf/timing.bpf.h"
#include "daemon/unwind/unwinder.bpf.c"

#define BRIEF_WAIT (100 * MICROSECOND)

static __noinline void fill_report(const WaitControl *control, const ThreadState *thread,
				   const struct task_struct *task, WaitReport *report)
{
	report->tag = WAIT_TAG;
	report->id = thread->id;
	report->started = thread->started;
	report->previous = thread->reported_at;
	report->cgroup = cgroup_id(cgroup_state(task));
	report->pid = id_in_namespace(task->group_leader, &control->pid_namespace);
	report->tid = id_in_namespace(task, &control->pid_namespace);
	report->sequence = thread->sequence;
	report->in_io = BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait);
	report->long_parts = report->has_stack = 0;
	for (int part = 0; part < PART_COUNT; part++)
		report->parts[part] = (PartReport){ .total = thread->parts[part].total,
						    .count = thread->parts[part].count };
}

static __noinline void describe_other(const WaitControl *control, struct task_struct *task,
				      OtherThread *other)
{
	const ThreadState *thread = state_of(task);
	other->exists = task->pid != 0;
	other->pid = id_in_namespace(task->group_leader, &control->pid_namespace);
	other->tid = id_in_namespace(task, &control->pid_namespace);
	other->cgroup = cgroup_id(cgroup_state(task));
	other->is_in_scope = other->pid && other->tid && thread && thread->id;
	bpf_probe_read_kernel(other->comm, sizeof other->comm, task->comm);
}

/*
 * Remembers a thread that had a long turn on this CPU, so that a long delay is not blamed on
 * whichever brief kernel thread came last.
 */
static __noinline void note_hog(const WaitControl *control, struct task_struct *task, uint64_t now)
{
	CpuState *cpu = only_value(&tally_cpus);
	if (!cpu)
		return;
	describe_other(control, task, &cpu->hog);
	cpu->hog_until = now ?: time_now(control);
}

static __always_inline void set_depth(KernelStack *stack, long bytes)
{
	stack->depth = bytes > 0 ? bytes / sizeof *stack->frames : 0;
}

static __always_inline void send_stack_report(void *context, StackReport *report)
{
	uint64_t depth = report->kernel.depth;
	if (depth <= WAIT_KERNEL_DEPTH)
		bpf_perf_event_output(context, &tally_output, BPF_F_CURRENT_CPU, report,
				      __builtin_offsetof(StackReport, kernel.frames) + 8 * depth);
}

/* The context of sched_switch. */
typedef struct {
	uint64_t is_preemption;
	struct task_struct *previous, *next;
	uint64_t previous_state;
} Switch;

typedef struct {
	uint64_t since, now;
	uint64_t lengths[PART_COUNT];
} EndedWait;

static __always_inline void fill_ended(const WaitControl *control, ThreadState *thread,
				       const struct task_struct *task, const EndedWait *wait,
				       const uint64_t *stacked, WaitReport *report)
{
	thread->sequence++;
	fill_report(control, thread, task, report);
	thread->reported_at = wait->now;
	report->kind = REPORT_WAIT_ENDED;
	report->time = wait->now;
	report->since = wait->since;
	for (int part = 0; part < PART_COUNT; part++) {
		report->parts[part].length = wait->lengths[part];
		report->parts[part].stacked = stacked[part];
	}
}

static __noinline void report_wait(Switch *context, WaitControl *control, ThreadState *thread,
				   const EndedWait *wait)
{
	CpuState *cpu = only_value(&tally_cpus);
	if (!cpu)
		return;
	bool was_placed = thread->placed == wait->since;
	/* Until it leaves clone(), a thread has no frames, and is no sample of its later waits. */
	bool is_newborn = thread->first_sp && thread->first_sp == user_stack_pointer(context->next);
	uint64_t stacked[PART_COUNT], long_parts = 0, has_stack = 0;
	bool is_unusual = false;
	for (int part = 0; part < PART_COUNT; part++) {
		uint64_t length = stacked[part] = wait->lengths[part];
		Pace pace = pace_of(control, cpu, part != PART_BLOCKED, wait->now);
		if (was_placed || is_long(control, thread, length, wait->now, pace))
			long_parts |= 1 << part;
		else
			stacked[part] =
				is_newborn ? 0 : draw_sample(&thread->parts[part], length, pace);
		has_stack |= stacked[part];
		if (part != PART_BLOCKED)
			is_unusual |= long_parts & 1 << part ? length >= pace.spacing
							     : stacked[part] != 0;
	}
	if (!has_stack && wait->now - thread->reported_at < control->policy.checkpoint)
		return;

	struct task_struct *task = context->next;
	WaitReport *report = &cpu->waiter.report;
	cpu->pending_task = 0;
	fill_ended(control, thread, task, wait, stacked, report);
	report->long_parts = long_parts;
	report->has_stack = has_stack;
	if (!has_stack) {
		bpf_perf_event_output(context, &tally_output, BPF_F_CURRENT_CPU, report,
				      sizeof *report);
		return;
	}
	if (long_parts && !is_unusual && wait->now - wait->since < control->policy.spacing)
		spend_credit(control, thread, wait->now);
	count_stack(control, cpu, is_unusual ? STACK_FOR_UNUSUAL : STACK_FOR_USUAL);
	if (cpu->hog_until > wait->now - wait->lengths[PART_QUEUED])
		cpu->waiter.other = cpu->hog;
	else
		describe_other(control, context->previous, &cpu->waiter.other);
	cpu->waiter.has_user_stack = !is_newborn;
	if (wait->lengths[PART_THROTTLED])
		control->has_seen_throttling = true;
	KernelStack *kernel = &cpu->waiter.kernel;
	set_depth(kernel, bpf_get_task_stack(task, kernel->frames, sizeof kernel->frames, 0));
	cpu->pending_task = (uint64_t)task;
	cpu->pending_switches = switch_count(task);
	bpf_perf_event_output(context, &tally_interrupt, BPF_F_CURRENT_CPU, &report->sequence,
			      sizeof report->sequence);
}

/* Adds the wait to the thread's totals. False if there is no more to do. */
static __always_inline bool add_up(const WaitControl *control, ThreadState *thread,
				   const struct task_struct *task, EndedWait *wait)
{
	thread->since = 0;
	if (wait->now < wait->since)
		return false;
	split_wait(thread, task, wait->since, wait->now, wait->lengths);
	if (thread->woken != wait->since)
		blocked_part(thread)->count++;
	else if (wait->lengths[PART_THROTTLED])
		thread->parts[PART_THROTTLED].count++;
	else
		thread->parts[PART_QUEUED].count++;

	bool is_usual = wait->now - thread->reported_at < control->policy.checkpoint;
	for (int part = 0; part < PART_COUNT; part++) {
		thread->parts[part].total += wait->lengths[part];
		is_usual &= !may_want_stack(control, &thread->parts[part], wait->lengths[part]);
	}
	for (int part = 0; is_usual && part < PART_COUNT; part++)
		thread->parts[part].to_point -= wait->lengths[part];
	uint64_t blocked = wait->lengths[PART_BLOCKED] + wait->lengths[PART_ELSEWHERE];
	note_place(control, thread, blocked, wait->now);
	thread->expects_brief_wait = blocked < BRIEF_WAIT;
	return !is_usual;
}

static __always_inline void end_wait(Switch *context, WaitControl *control, ThreadState *thread,
				     uint64_t now)
{
	EndedWait wait = { thread->since, now, { 0 } };
	if (add_up(control, thread, context->next, &wait))
		report_wait(context, control, thread, &wait);
}

/*
 * For a running thread whose wait is still open, because the hook did not run when it got the CPU,
 * or could not look at its state. The scheduler knows when that was, but the stack is gone.
 */
static __noinline void end_unseen_wait(void *context, const WaitControl *control,
				       ThreadState *thread, const struct task_struct *task)
{
	EndedWait wait = { thread->since, time_now(control) - length_of_turn(task), { 0 } };
	CpuState *cpu = only_value(&tally_cpus);
	if (!add_up(control, thread, task, &wait) || !cpu)
		return;
	fill_ended(control, thread, task, &wait, wait.lengths, &cpu->unseen);
	cpu->unseen.long_parts = (1 << PART_COUNT) - 1;
	bpf_perf_event_output(context, &tally_output, BPF_F_CURRENT_CPU, &cpu->unseen,
			      sizeof cpu->unseen);
}
