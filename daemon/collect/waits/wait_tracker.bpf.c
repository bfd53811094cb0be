/*
 * Times every wait of every thread in scope, at the cost of two clock readings and a few sums. Only
 * once a wait is over, and known to be long or drawn as a sample, is its stack taken: it has not
 * changed meanwhile.
 *
 * The scheduler's hook runs before the waiter's memory is in place, so it cannot walk that stack.
 * It writes to a ring whose every record asks for a wake-up. The kernel delivers that by
 * interrupting its own CPU, which gets through as soon as the switch is complete, and a hook on
 * that interrupt walks the stack.
 */
#include "daemon/collect/waits/bpf/reports.bpf.h"
#include "daemon/collect/waits/bpf/scope.bpf.h"
#include "daemon/collect/waits/bpf/sweep.bpf.h"

/* Roughly, from the start of a wake-up until the thread is on a run queue. */
#define WAKING_TIME (5 * MICROSECOND)
#define LONG_TURN (500 * MICROSECOND)

enum {
	SWITCHES_PER_TIMING = 64,
	/* A hook's stack begins with at least so many frames of BPF, which are dear to name. */
	OWN_FRAMES = 2,
};

SEC("tp_btf/sched_switch")
int tally_on_switch(Switch *context)
{
	WaitControl *control = control_if_on();
	if (!control)
		return 0;
	uint64_t began = begin_timing(SWITCHES_PER_TIMING);
	struct task_struct *previous = context->previous;
	ThreadState *leaving = state_of(previous), *arriving = state_of(context->next);
	if (leaving)
		follow_cgroups(control, leaving, previous);
	bool begins = leaving && leaving->id, ends = arriving && arriving->since;
	if (leaving && leaving->since)
		end_unseen_wait(context, control, leaving, previous);
	uint64_t now = begins || ends ? time_now(control) : 0;
	if (previous->pid && length_of_turn(previous) >= LONG_TURN)
		note_hog(control, previous, now);
	if (leaving && begins)
		begin_wait(leaving, previous, now,
			   (bool)context->is_preemption || !(uint32_t)context->previous_state);
	if (arriving && ends)
		end_wait(context, control, arriving, now);
	end_timing(began, SWITCHES_PER_TIMING);
	return 0;
}

#ifdef TARGET_x86
SEC("tp_btf/irq_work_entry")
#else
SEC("tp_btf/ipi_entry")
#endif
int tally_arrived(void *context)
{
	CpuState *cpu = only_value(&tally_cpus);
	if (!cpu || !cpu->pending_task)
		return 0;
	struct task_struct *task = bpf_get_current_task_btf();
	bool is_awaited =
		cpu->pending_task == (uint64_t)task && cpu->pending_switches == switch_count(task);
	cpu->pending_task = 0;
	if (!is_awaited)
		return 0;
	uint64_t began = begin_timing(1);
	if (cpu->waiter.has_user_stack)
		report_stack(context, ALL_RUNTIMES);
	send_stack_report(context, &cpu->waiter);
	end_timing(began, 1);
	return 0;
}

/* NULL unless the wait that is now being ended is going to get a stack. */
static __noinline StackReport *describe_waker(ThreadState *thread)
{
	WaitControl *control = control_if_on();
	if (!control)
		return NULL;
	uint64_t now = thread->woken = time_now(control),
		 length = now - thread->since + WAKING_TIME;
	const PartState *blocked = blocked_part(thread);
	if (!may_want_stack(control, blocked, length))
		return NULL;
	CpuState *cpu = only_value(&tally_cpus);
	if (!cpu)
		return NULL;
	Pace pace = pace_of(control, cpu, thread->is_elsewhere, now);
	bool is_drawn = !pace.is_busy && (int64_t)length > blocked->to_point;
	if (!is_drawn && thread->placed != thread->since &&
	    !is_long(control, thread, length, now, pace))
		return NULL;
	struct task_struct *waker = bpf_get_current_task_btf();
	if (!waker->pid || !(is_kernel_thread(waker) || is_in_system_call(waker)))
		return NULL;

	bool is_unusual = thread->is_elsewhere && (is_drawn || length >= pace.spacing);
	count_stack(control, cpu, is_unusual ? STACK_FOR_UNUSUAL : STACK_FOR_USUAL);
	WaitReport *report = &cpu->waker.report;
	report->tag = WAIT_TAG;
	report->kind = REPORT_WAKER;
	report->id = thread->id;
	report->time = now;
	report->since = thread->since;
	report->in_io = false;
	report->has_stack = true;
	describe_other(control, waker, &cpu->waker.other);
	return &cpu->waker;
}

/* It runs in the waker, or in an interrupt: the kernel's stack tells user space which. */
static __always_inline void follow_waking(struct task_struct **context)
{
	ThreadState *thread = state_of(context[0]);
	if (!thread || !thread->since || thread->woken)
		return;
	note_queue(thread, context[0]);
	/* This saves reading the clock. The run delay comes from the kernel's own count anyway. */
	if (thread->expects_brief_wait && thread->jiffy == (uint32_t)bpf_jiffies64()) {
		thread->woken = thread->since + 1;
		return;
	}
	StackReport *report = describe_waker(thread);
	if (!report)
		return;
	KernelStack *kernel = &report->kernel;
	set_depth(kernel,
		  bpf_get_stack(context, kernel->frames, sizeof kernel->frames, OWN_FRAMES));
	report->has_user_stack = report->other.is_in_scope;
	if (report->has_user_stack)
		report_stack(context, ALL_RUNTIMES);
	send_stack_report(context, report);
}

SEC("tp_btf/sched_waking")
int tally_waking(struct task_struct **context)
{
	uint64_t began = begin_timing(SWITCHES_PER_TIMING);
	follow_waking(context);
	end_timing(began, SWITCHES_PER_TIMING);
	return 0;
}

/* By now the thread may have been moved to another CPU. Only throttling makes that matter. */
SEC("tp_btf/sched_wakeup")
int tally_queued(struct task_struct **context)
{
	ThreadState *thread = state_of(context[0]);
	if (thread && thread->since && thread->woken != thread->since)
		note_queue(thread, context[0]);
	return 0;
}

SEC("tp_btf/task_newtask")
int tally_new_task(struct task_struct **context)
{
	struct task_struct *task = context[0];
	WaitControl *control = control_if_on();
	if (!control)
		return 0;
	const ThreadState *parent = state_of(bpf_get_current_task_btf());
	if (control->scope >= TRACK_PROCESSES && !(parent && parent->id))
		return 0;
	ThreadState *thread = add_thread(control, task);
	if (!thread)
		return 0;
	if (control->scope == TRACK_CGROUPS)
		follow_cgroups(control, thread, task);
	else
		enter_scope(control, thread);
	if (task->group_leader != task)
		thread->first_sp = user_stack_pointer(task);
	if (thread->id)
		begin_wait(thread, task, time_now(control), true);
	return 0;
}

static __noinline void report_totals(struct task_struct **context, const WaitControl *control,
				     ThreadState *thread, ReportKind kind)
{
	WaitReport report = { .kind = kind };
	report.time = report.since = time_now(control);
	fill_report(control, thread, context[0], &report);
	thread->reported_at = report.time;
	bpf_perf_event_output(context, &tally_output, BPF_F_CURRENT_CPU, &report, sizeof report);
}

SEC("tp_btf/sched_process_exec")
int tally_exec(struct task_struct **context)
{
	WaitControl *control = control_if_on();
	ThreadState *thread = state_of(context[0]);
	if (!control || !thread)
		return 0;
	if (thread->since)
		end_unseen_wait(context, control, thread, context[0]);
	if (thread->is_held)
		enter_scope(control, thread);
	else if (thread->id)
		report_totals(context, control, thread, REPORT_EXEC);
	thread->is_held = false;
	for (int part = 0; part < PART_COUNT; part++) {
		thread->parts[part].to_point = control->policy.first_point;
		thread->parts[part].spacing = 0;
	}
	return 0;
}

SEC("tp_btf/sched_process_exit")
int tally_exit(struct task_struct **context)
{
	struct task_struct *task = context[0];
	WaitControl *control = control_if_on();
	ThreadState *thread = state_of(task);
	if (!control || !thread)
		return 0;
	if (thread->since)
		end_unseen_wait(context, control, thread, task);
	if (thread->id)
		report_totals(context, control, thread, REPORT_THREAD_ENDED);
	bpf_task_storage_delete(&tally_threads, task);
	return 0;
}
