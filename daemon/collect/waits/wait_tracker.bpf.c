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
#include "daemon/collect/waits/kernel_tasks.bpf.h"
#include "daemon/unwind/unwinder.bpf.c"

#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL
/* It gets its stack even on a CPU that has taken too many. */
#define ALWAYS_LONG (1000 * MILLISECOND)
#define BRIEF_WAIT (100 * MICROSECOND)
/* Throttling ends on a timer, so a shorter delay has next to none in it. */
#define LEAST_THROTTLED (200 * MICROSECOND)
/* Until then, a sweep could not tell a throttled thread from one that waits for its turn. */
#define LEAST_SWEPT_DELAY (200 * MILLISECOND)

enum {
	WINDOW_BITS = 26,
	SAVED_CREDITS = 8,
	MAX_CGROUP_DEPTH = 32,
};

typedef struct {
	uint64_t total, count;
	int64_t to_point; /* how much more of short waits until the next sample */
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
	const struct css_set *cgroups;
	uint32_t scope_epoch;
	uint32_t sequence;
	uint32_t jiffy; /* at `since` */
	bool is_hasty;	/* its next wait is unlikely to get a stack, unless it lasts into another
			   jiffy */
	bool is_held;
	PartState parts[PART_COUNT];
} ThreadState;

typedef struct {
	uint64_t window, stacks;
	/* The task that `waiter` is of, and its switch_count() as it gets the CPU. */
	uint64_t pending_task, pending_switches;
	StackReport waiter, waker;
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
	__uint(value_size, sizeof(PlaceReport));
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

/* Scope */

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

/* True if the thread has just come into scope. One that leaves takes its last short waits along. */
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
	if (is_kernel_thread(task) || !id_in_namespace(task, control))
		return NULL;
	return bpf_task_storage_get(&tally_threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

/* Timing */

static __always_inline void note_queue(ThreadState *thread, const struct task_struct *task)
{
	if (!kernel_can_throttle())
		return;
	thread->queue = task->se.cfs_rq;
	thread->throttled = task->se.cfs_rq->throttled_clock_pelt_time;
}

static __always_inline void begin_wait(ThreadState *thread, const struct task_struct *task,
				       uint64_t now, bool is_runnable)
{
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
	lengths[PART_BLOCKED] = now - since - runnable;
	lengths[PART_THROTTLED] = throttled;
	lengths[PART_QUEUED] = runnable - throttled;
}

/* Choosing the waits that get a stack */

static __always_inline bool may_want_stack(const WaitControl *control, const PartState *part,
					   uint64_t length)
{
	return length >= control->policy.least_long || (int64_t)length > part->to_point;
}

static __always_inline bool has_taken_too_many(const WaitControl *control, CpuState *cpu,
					       uint64_t now)
{
	if (cpu->window != now >> WINDOW_BITS) {
		cpu->window = now >> WINDOW_BITS;
		cpu->stacks = 0;
	}
	return cpu->stacks >= control->policy.burst;
}

static __always_inline bool is_long(const WaitControl *control, const ThreadState *thread,
				    uint64_t length, uint64_t now, bool is_busy)
{
	if (is_busy)
		return length >= ALWAYS_LONG;
	return length >= control->policy.spacing ||
	       (length >= control->policy.least_long && thread->credit_at <= now);
}

static __always_inline void spend_credit(const WaitControl *control, ThreadState *thread,
					 uint64_t now)
{
	uint64_t spacing = control->policy.spacing;
	uint64_t oldest = now - lesser(now, SAVED_CREDITS * spacing);
	thread->credit_at = (thread->credit_at > oldest ? thread->credit_at : oldest) + spacing;
}

/*
 * Short waits lie end to end on a line, with points at random distances. The wait that a point
 * falls in gets a stack, which stands for the line up to the next point. So each stack's share is
 * unbiased. Gives the length of this wait past its point, or 0.
 */
static __always_inline uint64_t draw_sample(const WaitControl *control, PartState *part,
					    uint64_t length, bool is_busy)
{
	int64_t past = (int64_t)length - part->to_point;
	part->to_point = past > 0 ? 0 : -past;
	if (past <= 0 || is_busy)
		return 0;
	uint64_t spacing = control->policy.spacing;
	int64_t distance = spacing + (spacing * (bpf_get_prandom_u32() >> 16) >> 16);
	part->to_point = distance > past ? distance - past : 0;
	return past;
}

static __always_inline void count_stack(WaitControl *control, CpuState *cpu)
{
	cpu->stacks++;
	__sync_fetch_and_add(&control->stacks_taken, 1);
}

/* Reports */

static __noinline void fill_report(const WaitControl *control, const ThreadState *thread,
				   const struct task_struct *task, WaitReport *report)
{
	report->tag = WAIT_TAG;
	report->id = thread->id;
	report->started = thread->started;
	report->previous = thread->reported_at;
	report->cgroup = cgroup_id(cgroup_state(task));
	report->pid = id_in_namespace(task->group_leader, control);
	report->tid = id_in_namespace(task, control);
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
	other->pid = id_in_namespace(task->group_leader, control);
	other->tid = id_in_namespace(task, control);
	other->cgroup = cgroup_id(cgroup_state(task));
	other->is_in_scope = other->pid && other->tid && thread && thread->id;
	bpf_probe_read_kernel(other->comm, sizeof other->comm, task->comm);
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

static __noinline void report_wait(Switch *context, WaitControl *control, ThreadState *thread,
				   const EndedWait *wait)
{
	CpuState *cpu = only_value(&tally_cpus);
	if (!cpu)
		return;
	bool is_busy = has_taken_too_many(control, cpu, wait->now);
	bool was_placed = thread->placed == wait->since;
	/* Until it leaves clone(), a thread has no frames, and is no sample of its later waits. */
	bool is_newborn = thread->first_sp && thread->first_sp == user_stack_pointer(context->next);
	uint64_t stacked[PART_COUNT], long_parts = 0;
	for (int part = 0; part < PART_COUNT; part++) {
		uint64_t length = stacked[part] = wait->lengths[part];
		if (was_placed || is_long(control, thread, length, wait->now, is_busy))
			long_parts |= 1 << part;
		else
			stacked[part] = is_newborn ? 0
						   : draw_sample(control, &thread->parts[part],
								 length, is_busy);
	}
	bool has_stack = stacked[PART_BLOCKED] | stacked[PART_THROTTLED] | stacked[PART_QUEUED];
	if (!has_stack && wait->now - thread->reported_at < control->policy.checkpoint)
		return;

	struct task_struct *task = context->next;
	WaitReport *report = &cpu->waiter.report;
	thread->sequence++;
	cpu->pending_task = 0;
	fill_report(control, thread, task, report);
	thread->reported_at = wait->now;
	report->kind = REPORT_WAIT_ENDED;
	report->time = wait->now;
	report->since = wait->since;
	report->long_parts = long_parts;
	report->has_stack = has_stack;
	for (int part = 0; part < PART_COUNT; part++) {
		report->parts[part].length = wait->lengths[part];
		report->parts[part].stacked = stacked[part];
	}
	if (!has_stack) {
		bpf_perf_event_output(context, &tally_output, BPF_F_CURRENT_CPU, report,
				      sizeof *report);
		return;
	}
	if (long_parts && wait->now - wait->since < control->policy.spacing)
		spend_credit(control, thread, wait->now);
	count_stack(control, cpu);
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

static __always_inline void end_wait(Switch *context, WaitControl *control, ThreadState *thread,
				     uint64_t now)
{
	EndedWait wait = { thread->since, now, { 0 } };
	thread->since = 0;
	if (now < wait.since)
		return;
	split_wait(thread, context->next, wait.since, now, wait.lengths);
	if (thread->woken != wait.since)
		thread->parts[PART_BLOCKED].count++;
	else if (wait.lengths[PART_THROTTLED])
		thread->parts[PART_THROTTLED].count++;
	else
		thread->parts[PART_QUEUED].count++;

	bool is_usual = now - thread->reported_at < control->policy.checkpoint;
	for (int part = 0; part < PART_COUNT; part++) {
		thread->parts[part].total += wait.lengths[part];
		is_usual &= !may_want_stack(control, &thread->parts[part], wait.lengths[part]);
	}
	thread->is_hasty = wait.lengths[PART_BLOCKED] < BRIEF_WAIT &&
			   thread->parts[PART_BLOCKED].to_point > (int64_t)MILLISECOND;
	if (!is_usual) {
		report_wait(context, control, thread, &wait);
		return;
	}
	for (int part = 0; part < PART_COUNT; part++)
		thread->parts[part].to_point -= wait.lengths[part];
}

/* Hooks */

SEC("tp_btf/sched_switch")
int tally_on_switch(Switch *context)
{
	WaitControl *control = control_if_on();
	if (!control)
		return 0;
	struct task_struct *previous = context->previous;
	ThreadState *leaving = state_of(previous), *arriving = state_of(context->next);
	if (leaving)
		follow_cgroups(control, leaving, previous);
	bool begins = leaving && leaving->id, ends = arriving && arriving->since;
	uint64_t now = begins || ends ? time_now(control) : 0;
	if (leaving && begins)
		begin_wait(leaving, previous, now,
			   (bool)context->is_preemption || !(uint32_t)context->previous_state);
	if (arriving && ends)
		end_wait(context, control, arriving, now);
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
	if (is_awaited) {
		if (cpu->waiter.has_user_stack)
			report_stack(context);
		send_stack_report(context, &cpu->waiter);
	}
	return 0;
}

/* NULL unless the wait that is now being ended is going to get a stack. */
static __noinline StackReport *describe_waker(ThreadState *thread)
{
	WaitControl *control = control_if_on();
	if (!control)
		return NULL;
	uint64_t now = thread->woken = time_now(control), length = now - thread->since;
	const PartState *blocked = &thread->parts[PART_BLOCKED];
	if (!may_want_stack(control, blocked, length))
		return NULL;
	CpuState *cpu = only_value(&tally_cpus);
	struct task_struct *waker = bpf_get_current_task_btf();
	if (!cpu || !waker->pid || !(is_kernel_thread(waker) || is_in_system_call(waker)))
		return NULL;
	bool is_busy = has_taken_too_many(control, cpu, now);
	if (thread->placed != thread->since && !is_long(control, thread, length, now, is_busy) &&
	    (is_busy || (int64_t)length <= blocked->to_point))
		return NULL;

	count_stack(control, cpu);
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
SEC("tp_btf/sched_waking")
int tally_waking(struct task_struct **context)
{
	ThreadState *thread = state_of(context[0]);
	if (!thread || !thread->since || thread->woken)
		return 0;
	note_queue(thread, context[0]);
	/* This spares the clock. The length of the delay is the kernel's to tell in any case. */
	if (thread->is_hasty && thread->jiffy == (uint32_t)bpf_jiffies64()) {
		thread->woken = thread->since + 1;
		return 0;
	}
	StackReport *report = describe_waker(thread);
	if (!report)
		return 0;
	KernelStack *kernel = &report->kernel;
	set_depth(kernel, bpf_get_stack(context, kernel->frames, sizeof kernel->frames, 0));
	report->has_user_stack = report->other.is_in_scope;
	if (report->has_user_stack)
		report_stack(context);
	send_stack_report(context, report);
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
	if (thread->is_held)
		enter_scope(control, thread);
	else if (thread->id)
		report_totals(context, control, thread, REPORT_EXEC);
	thread->is_held = false;
	for (int part = 0; part < PART_COUNT; part++)
		thread->parts[part].to_point = control->policy.first_point;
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
	if (thread->id)
		report_totals(context, control, thread, REPORT_THREAD_ENDED);
	bpf_task_storage_delete(&tally_threads, task);
	return 0;
}

/* Sweeps */

/* The sweeper is one of our own threads. */
static __always_inline void learn_pid_namespace(WaitControl *control)
{
	const struct pid *pid = bpf_get_current_task_btf()->thread_pid;
	control->pid_level = pid->level;
	const struct upid *number = pid_at_level(pid, control->pid_level);
	control->pid_namespace = (uint64_t)BPF_CORE_READ(number, ns);
}

/* Takes up a thread that is older than the tracker, or has been moved into scope as it waited. */
static __always_inline ThreadState *find_thread(WaitControl *control, struct task_struct *task)
{
	ThreadState *thread = state_of(task);
	bool is_new = !thread;
	if (is_new && control->scope >= TRACK_PROCESSES &&
	    !is_named(id_in_namespace(task->group_leader, control)))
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
	PlaceReport *place = only_value(&tally_place);
	if (!task || !control || !place || is_exiting(task))
		return 0;
	if (!control->pid_namespace)
		learn_pid_namespace(control);
	ThreadState *thread = find_thread(control, task);
	if (!thread || !thread->id)
		return 0;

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
