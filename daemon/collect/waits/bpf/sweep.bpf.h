/* The iterator that starts following existing threads, and reports the waits that still go on. */
#pragma once

#include "daemon/collect/waits/bpf/reports.bpf.h"
#include "daemon/collect/waits/bpf/scope.bpf.h"

/* In a shorter delay, a sweep cannot tell a throttled thread from one that waits for its turn. */
#define LEAST_SWEPT_DELAY (200 * MILLISECOND)

/*
 * Starts following a thread that is older than the tracker, or was moved into scope as it waited.
 */
static __always_inline ThreadState *find_thread(WaitControl *control, struct task_struct *task)
{
	ThreadState *thread = state_of(task);
	bool is_new = !thread;
	if (is_new && control->scope >= TRACK_PROCESSES &&
	    !is_named(id_in_namespace(task->group_leader, &control->pid_namespace)))
		return NULL;
	if (is_new && !(thread = add_thread(control, task)))
		return NULL;
	if (control->scope == TRACK_CGROUPS)
		is_new = follow_cgroups(control, thread, task);
	else if (is_new && control->scope == TRACK_COMMAND)
		thread->is_held = true;
	else if (is_new)
		enter_scope(control, thread);
	if (is_new && thread->id && !is_running(task))
		begin_wait(thread, task, time_now(control), !task->__state);
	return thread;
}

static __always_inline void add_open_wait(const ThreadState *thread, WaitReport *report)
{
	uint64_t woken = thread->woken;
	if (woken < report->since || woken > report->time)
		woken = report->time;
	uint64_t delay = report->time - woken;
	if (thread->is_elsewhere)
		report->parts[PART_ELSEWHERE].length = woken - report->since;
	else
		report->parts[PART_BLOCKED].length = woken - report->since;
	report->parts[PART_QUEUED].length = delay >= LEAST_SWEPT_DELAY ? delay : 0;
	for (int part = 0; part < PART_COUNT; part++) {
		report->parts[part].total += report->parts[part].length;
		report->parts[part].stacked = report->parts[part].length;
	}
	report->long_parts = (1 << PART_COUNT) - 1;
}

SEC("iter/task")
int tally_sweep(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	WaitControl *control = control_if_on();
	OpenWaitReport *place = only_value(&tally_place);
	if (!task || !control || !place || is_exiting(task))
		return 0;
	if (!control->pid_namespace.address)
		learn_pid_namespace(&control->pid_namespace);
	ThreadState *thread = find_thread(control, task);
	if (!thread || !thread->id)
		return 0;

	control->threads_swept++;
	WaitReport *report = &place->report;
	uint64_t since = *(volatile uint64_t *)&thread->since;
	place->runs = task->sched_info.pcount;
	fill_report(control, thread, task, report);
	report->kind = REPORT_SWEEP;
	report->time = report->since = time_now(control);
	bool is_waiting = since && since == *(volatile uint64_t *)&thread->since &&
			  since < report->time && !is_running(task);
	if (is_waiting)
		report->since = since;
	if (is_waiting && report->time - since >= control->least_swept) {
		add_open_wait(thread, report);
		report->has_stack = thread->placed != since;
	}
	if (!report->has_stack) {
		bpf_seq_write(context->meta->seq, report, sizeof *report);
		return 0;
	}
	place->is_64_bit =
		read_user_registers(&place->registers, (const void *)bpf_task_pt_regs(task));
	KernelStack *kernel = &place->kernel;
	set_depth(kernel, bpf_get_task_stack(task, kernel->frames, sizeof kernel->frames, 0));
	/* If it does not fit, the kernel comes back to this task. */
	if (bpf_seq_write(context->meta->seq, place, sizeof *place) == 0)
		thread->placed = since;
	return 0;
}
