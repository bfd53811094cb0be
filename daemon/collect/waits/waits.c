#include "daemon/collect/waits/waits.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/proc_files.h"
#include "daemon/collect/waits/wait_probes.h"
#include "daemon/collect/waits/wait_stack.h"

/* Shorter waits are summed, and may borrow a stack. */
#define SHORT_WAIT (10 * MILLISECOND)
/* How long after the start a thread's first record may be the end of a wait. */
#define ATTACH_TIME SECOND

/* The waits of one kind in one thread. */
typedef struct {
	WaitStack *stack; /* the last that was sampled */
	uint64_t time;	  /* what is summed for it but not yet charged: */
	uint64_t count, weight;
} Account;

typedef struct {
	Task *task;
	uint32_t cpu;
	uint64_t since; /* of the part of its wait that is not yet charged; 0 while it runs */
	bool preempted;
	bool own_stack; /* that of its account was taken at this very wait */
	bool traced;	/* and came with the frames of its runtime */
	bool probed;
	bool next_is_traced;
	bool gone;
	WaitStack *next_stack;
	Account accounts[2]; /* by `preempted` */
} Waiter;

struct Waits {
	WaitsOptions options;
	GHashTable *waiters; /* by tid */
	WaitProbes probes;
	uint64_t start;
	bool has_stacks;
};

static void charge(Waits *waits, Waiter *waiter, bool preempted, const Account *account)
{
	if (!account->count && !account->weight)
		return;
	Sample sample = { .time = account->time,
			  .thread = task_stored(waiter->task),
			  .cpu = waiter->cpu,
			  .counter = waits->options.counter,
			  .wait = preempted ? WAIT_RUN_QUEUE : WAIT_OTHER,
			  .count = account->count,
			  .weight = account->weight,
			  .cut = waits->has_stacks && !preempted ? CUT_UNKNOWN : CUT_NONE };
	if (account->stack)
		wait_stack_charge(account->stack, &sample);
	else
		outlet_add(waits->options.outlet, &sample);
}

static void settle(Waits *waits, Waiter *waiter, bool preempted)
{
	Account *account = &waiter->accounts[preempted];
	charge(waits, waiter, preempted, account);
	account->count = account->weight = 0;
}

static void settle_both(Waits *waits, Waiter *waiter)
{
	settle(waits, waiter, false);
	settle(waits, waiter, true);
}

/* Takes `stack`. */
static void set_stack(Waits *waits, Waiter *waiter, WaitStack *stack)
{
	Account *account = &waiter->accounts[waiter->preempted];
	settle(waits, waiter, waiter->preempted);
	g_clear_pointer(&account->stack, wait_stack_unref);
	account->stack = stack;
	waiter->own_stack = true;
}

/* `count` is 1 if the wait is over. */
static void add_time(Waits *waits, Waiter *waiter, uint64_t until, uint64_t count)
{
	if (!waiter->since || until < waiter->since)
		return;
	Account part = { .time = waiter->since, .count = count, .weight = until - waiter->since };
	waiter->since = until;
	if (!waiter->own_stack && part.weight > SHORT_WAIT) {
		charge(waits, waiter, waiter->preempted, &part);
		return;
	}
	Account *account = &waiter->accounts[waiter->preempted];
	if (part.time > account->time + SHORT_WAIT) {
		settle(waits, waiter, waiter->preempted);
		account->time = part.time;
	}
	account->count += part.count;
	account->weight += part.weight;
}

static void free_waiter(void *data)
{
	Waiter *waiter = data;
	g_clear_pointer(&waiter->next_stack, wait_stack_unref);
	g_clear_pointer(&waiter->accounts[0].stack, wait_stack_unref);
	g_clear_pointer(&waiter->accounts[1].stack, wait_stack_unref);
	task_unref(waiter->task);
	g_free(waiter);
}

static void take_probed(void *context, const ProbeTarget *target, const BlockedThread *thread);

Waits *waits_new(const WaitsOptions *options)
{
	Waits *waits = g_new0(Waits, 1);
	waits->options = *options;
	waits->waiters = g_hash_table_new_full(NULL, NULL, NULL, free_waiter);
	waits->probes = (WaitProbes){ options->machine, options->loader, options->resolver,
				      take_probed, .context = waits };
	waits->start = clock_now();
	return waits;
}

void waits_free(Waits *waits)
{
	wait_probes_clear(&waits->probes);
	g_hash_table_unref(waits->waiters);
	g_free(waits);
}

static Waiter *lookup(const Waits *waits, uint32_t tid)
{
	return g_hash_table_lookup(waits->waiters, GUINT_TO_POINTER(tid));
}

static Waiter *waiter_of(Waits *waits, Task *task)
{
	Waiter *waiter = lookup(waits, task->tid);
	if (waiter && waiter->task == task)
		return waiter;
	/* The stacks of the program before an exec do not stand for this one's. */
	if (waiter)
		settle_both(waits, waiter);
	Waiter *fresh = g_new(Waiter, 1);
	*fresh = (Waiter){ .task = task_ref(task),
			   .cpu = UNKNOWN_ID,
			   .since = waiter ? waiter->since : 0,
			   .preempted = waiter && waiter->preempted };
	g_hash_table_insert(waits->waiters, GUINT_TO_POINTER(task->tid), fresh);
	if (!task->cgroup_id) {
		CgroupNames *cgroups = waits->options.cgroups;
		uint64_t id = cgroup_names_id_of(cgroups, task->tid);
		if (id)
			task_set_cgroup(task, id, cgroup_names_find(cgroups, id, task->tid));
	}
	return fresh;
}

void waits_take_stack(Waits *waits, RawSample *raw)
{
	if (raw->task->tid == 0 || raw->task->exit_time)
		return;
	Waiter *waiter = waiter_of(waits, raw->task);
	waits->has_stacks = true;
	waiter->next_is_traced = raw->trace != NULL;
	g_clear_pointer(&waiter->next_stack, wait_stack_unref);
	waiter->next_stack =
		wait_stack_new(waits->options.resolver, raw, WAIT_OTHER, waits->options.outlet);
}

void waits_switch(Waits *waits, const Stamp *stamp, uint16_t misc)
{
	if (stamp->tid == 0 || stamp->tid == UNKNOWN_ID)
		return;
	Task *task = tasks_find(waits->options.tasks, stamp->pid, stamp->tid);
	if (task->exit_time)
		return;
	bool first = !lookup(waits, stamp->tid);
	Waiter *waiter = waiter_of(waits, task);
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		if (first && stamp->time < waits->start + ATTACH_TIME)
			waiter->since = waits->start;
		add_time(waits, waiter, stamp->time, 1);
		waiter->since = 0;
		return;
	}
	waiter->since = stamp->time;
	waiter->cpu = stamp->cpu;
	waiter->preempted = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	waiter->own_stack = waiter->probed = false;
	waiter->traced = waiter->next_stack && waiter->next_is_traced;
	if (waiter->next_stack)
		set_stack(waits, waiter, g_steal_pointer(&waiter->next_stack));
}

void waits_fork(Waits *waits, const TaskRecord *record)
{
	Waiter *waiter =
		waiter_of(waits, tasks_find(waits->options.tasks, record->pid, record->tid));
	waiter->since = record->time;
	waiter->preempted = true;
}

void waits_exit(Waits *waits, const TaskRecord *record)
{
	Waiter *waiter = lookup(waits, record->tid);
	if (waiter) {
		settle_both(waits, waiter);
		g_hash_table_remove(waits->waiters, GUINT_TO_POINTER(record->tid));
	}
}

static WaitStack *stack_of(Waits *waits, Task *task, const BlockedThread *thread)
{
	g_autofree UserStack *user = g_new(UserStack, 1);
	RawSample raw = { .sample = { .time = clock_now(), .cut = CUT_UNKNOWN },
			  .task = task,
			  .user = user,
			  .progress = USER_TRUNCATED };
	user->depth = 0;
	g_autoptr(GBytes) trace = raw.trace =
		runtime_stacks_learn(waits->options.runtimes, thread->trace);
	uint16_t architecture = waits->options.machine->architecture;
	/* perf's numbers for the stack pointer, and just above it for the program counter. */
	uint64_t mask = UINT64_C(3) << (architecture == EM_X86_64 ? 7 : 31);
	uint64_t registers[] = { thread->stack_pointer, thread->program_counter };
	if (thread->stack &&
	    walk_start(&raw.walk, user, architecture, PERF_SAMPLE_REGS_ABI_64, mask, registers)) {
		raw.copy.bytes = g_bytes_get_data(thread->stack, &raw.copy.size);
		raw.progress = USER_WALKING;
		raw.sample.cut = CUT_NONE;
	}
	return wait_stack_new(waits->options.resolver, &raw, thread->reason, waits->options.outlet);
}

static void take_probed(void *context, const ProbeTarget *target, const BlockedThread *thread)
{
	Waits *waits = context;
	Waiter *waiter = lookup(waits, thread->tid);
	/* One thread is looked for during one wait, and all at the start, when none is known. */
	if (target->tid ? !waiter || waiter->since != target->since : waiter != NULL)
		return;
	if (waiter && waiter->own_stack && !thread->trace)
		return;
	waiter = waiter_of(waits, tasks_find(waits->options.tasks, target->pid, thread->tid));
	if (!target->tid)
		waiter->since = waits->start;
	set_stack(waits, waiter, stack_of(waits, waiter->task, thread));
}

void waits_attach(Waits *waits, uint32_t pid)
{
	wait_probes_add(&waits->probes, (ProbeTarget){ .pid = pid });
}

void waits_advance(Waits *waits)
{
	wait_probes_advance(&waits->probes);
}

void waits_probe(Waits *waits, uint64_t now)
{
	GHashTableIter waiters;
	g_hash_table_iter_init(&waiters, waits->waiters);
	for (Waiter *waiter; g_hash_table_iter_next(&waiters, NULL, (void **)&waiter);) {
		if (!waiter->since || waiter->since + SHORT_WAIT > now || waiter->preempted ||
		    waiter->probed)
			continue;
		const LiveProcess *process = waiter->task->process;
		ProbeTarget target = { .pid = process->facts.pid,
				       .tid = waiter->task->tid,
				       .since = waiter->since };
		target.has_runtime = runtime_stacks_target(waits->options.runtimes, process,
							   &target.runtime, &target.keys);
		waiter->probed = waiter->own_stack ? target.has_runtime && !waiter->traced
						   : waits->has_stacks;
		if (waiter->probed)
			wait_probes_add(&waits->probes, target);
	}
}

/* The end of its wait might never be told, so it is not counted on. */
static bool has_moved(const Waits *waits, const Waiter *waiter)
{
	const Task *task = waiter->task;
	return waits->options.by_cgroup && waiter->since && task->cgroup_id &&
	       cgroup_names_id_of(waits->options.cgroups, task->tid) != task->cgroup_id;
}

void waits_close(Waits *waits, uint64_t time)
{
	GHashTableIter waiters;
	g_hash_table_iter_init(&waiters, waits->waiters);
	for (Waiter *waiter; g_hash_table_iter_next(&waiters, NULL, (void **)&waiter);) {
		bool was_gone = waiter->gone;
		waiter->gone = proc_is_gone(waiter->task->tid) || has_moved(waits, waiter);
		if (!waiter->gone)
			add_time(waits, waiter, time, 0);
		settle_both(waits, waiter);
		/* By now, any record of its waking or its exit would have come. */
		if (was_gone && waiter->gone)
			g_hash_table_iter_remove(&waiters);
	}
}
