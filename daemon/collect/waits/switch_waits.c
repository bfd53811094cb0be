#include "daemon/collect/waits/switch_waits.h"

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
	WaitStack *stack;   /* the last that was sampled */
	uint64_t time, end; /* the span of the waits that are summed here and not yet charged */
	uint64_t longest;
	uint64_t count, weight;
} Account;

typedef struct {
	Task *task;
	uint32_t cpu;
	uint64_t since; /* of the part of its wait that is not yet charged; 0 while it runs */
	uint64_t began; /* when the whole wait began */
	bool preempted;
	bool own_stack; /* its account's stack was taken at this very wait */
	bool traced;	/* that stack came with the frames of its runtime */
	bool probed;
	bool next_is_traced;
	bool gone;
	WaitStack *next_stack;
	Account accounts[2]; /* by `preempted` */
} Waiter;

struct SwitchWaits {
	const WaitSources *sources;
	bool by_cgroup;
	GHashTable *waiters; /* by tid */
	WaitProbes probes;
	uint64_t start;
	bool has_stacks;
};

static void charge(SwitchWaits *waits, Waiter *waiter, bool preempted, const Account *account)
{
	if (!account->count && !account->weight)
		return;
	Sample sample = { .time = account->time,
			  .duration = account->end - account->time,
			  .longest_ms = MIN(account->longest / MILLISECOND, UINT32_MAX),
			  .thread = task_stored(waiter->task),
			  .cpu = waiter->cpu,
			  .counter = waits->sources->counter,
			  .wait = preempted ? WAIT_RUN_QUEUE : WAIT_OTHER,
			  .count = account->count,
			  .weight = account->weight,
			  .cut = waits->has_stacks && !preempted ? CUT_UNKNOWN : CUT_NONE };
	wait_stack_charge(account->stack, NULL, &sample, waits->sources->writer_queue);
}

static void settle(SwitchWaits *waits, Waiter *waiter, bool preempted)
{
	Account *account = &waiter->accounts[preempted];
	charge(waits, waiter, preempted, account);
	account->count = account->weight = account->longest = 0;
}

static void settle_both(SwitchWaits *waits, Waiter *waiter)
{
	settle(waits, waiter, false);
	settle(waits, waiter, true);
}

/* Owns the reference to `stack` from now on. */
static void set_stack(SwitchWaits *waits, Waiter *waiter, WaitStack *stack)
{
	Account *account = &waiter->accounts[waiter->preempted];
	settle(waits, waiter, waiter->preempted);
	g_clear_pointer(&account->stack, wait_stack_unref);
	account->stack = stack;
	waiter->own_stack = true;
}

/* `count` is 1 if the wait is over. */
static void add_time(SwitchWaits *waits, Waiter *waiter, uint64_t until, uint64_t count)
{
	if (!waiter->since || until < waiter->since)
		return;
	Account part = { .time = waiter->since,
			 .end = until,
			 .longest = until - waiter->began,
			 .count = count,
			 .weight = until - waiter->since };
	waiter->since = until;
	if (!waiter->own_stack && part.weight > SHORT_WAIT) {
		charge(waits, waiter, waiter->preempted, &part);
		return;
	}
	Account *account = &waiter->accounts[waiter->preempted];
	if (part.end > account->time + SHORT_WAIT)
		settle(waits, waiter, waiter->preempted);
	if (!account->count && !account->weight)
		account->time = part.time;
	account->end = part.end;
	account->longest = MAX(account->longest, part.longest);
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

SwitchWaits *switch_waits_new(const WaitSources *sources, bool by_cgroup)
{
	SwitchWaits *waits = g_new0(SwitchWaits, 1);
	waits->sources = sources;
	waits->by_cgroup = by_cgroup;
	waits->waiters = g_hash_table_new_full(NULL, NULL, NULL, free_waiter);
	waits->probes = (WaitProbes){ sources, take_probed, .context = waits };
	waits->start = clock_now();
	return waits;
}

void switch_waits_free(SwitchWaits *waits)
{
	wait_probes_clear(&waits->probes);
	g_hash_table_unref(waits->waiters);
	g_free(waits);
}

static Waiter *lookup(const SwitchWaits *waits, uint32_t tid)
{
	return g_hash_table_lookup(waits->waiters, GUINT_TO_POINTER(tid));
}

static Waiter *waiter_of(SwitchWaits *waits, Task *task)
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
			   .began = waiter ? waiter->began : 0,
			   .preempted = waiter && waiter->preempted };
	g_hash_table_insert(waits->waiters, GUINT_TO_POINTER(task->tid), fresh);
	if (!task->cgroup_id) {
		CgroupNames *cgroups = waits->sources->cgroups;
		uint64_t id = cgroup_names_id_of(cgroups, task->tid);
		if (id)
			task_set_cgroup(task, id, cgroup_names_find(cgroups, id, task->tid));
	}
	return fresh;
}

void switch_waits_take_stack(SwitchWaits *waits, RawSample *raw)
{
	if (raw->task->tid == 0 || raw->task->exit_time)
		return;
	Waiter *waiter = waiter_of(waits, raw->task);
	waits->has_stacks = true;
	waiter->next_is_traced = raw->trace != NULL;
	g_clear_pointer(&waiter->next_stack, wait_stack_unref);
	waiter->next_stack = wait_stack_new(waits->sources->resolver, raw, WAIT_OTHER);
}

void switch_waits_take_switch(SwitchWaits *waits, const RecordStamp *stamp, uint16_t misc)
{
	if (stamp->tid == 0 || stamp->tid == UNKNOWN_ID)
		return;
	Task *task = tasks_find(waits->sources->tasks, stamp->pid, stamp->tid);
	if (task->exit_time)
		return;
	bool first = !lookup(waits, stamp->tid);
	Waiter *waiter = waiter_of(waits, task);
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		if (first && stamp->time < waits->start + ATTACH_TIME)
			waiter->since = waiter->began = waits->start;
		add_time(waits, waiter, stamp->time, 1);
		waiter->since = 0;
		return;
	}
	waiter->since = waiter->began = stamp->time;
	waiter->cpu = stamp->cpu;
	waiter->preempted = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	waiter->own_stack = waiter->probed = false;
	waiter->traced = waiter->next_stack && waiter->next_is_traced;
	if (waiter->next_stack)
		set_stack(waits, waiter, g_steal_pointer(&waiter->next_stack));
}

void switch_waits_fork(SwitchWaits *waits, const TaskRecord *record)
{
	Waiter *waiter =
		waiter_of(waits, tasks_find(waits->sources->tasks, record->pid, record->tid));
	waiter->since = waiter->began = record->time;
	waiter->preempted = true;
}

void switch_waits_exit(SwitchWaits *waits, const TaskRecord *record)
{
	Waiter *waiter = lookup(waits, record->tid);
	if (waiter) {
		settle_both(waits, waiter);
		g_hash_table_remove(waits->waiters, GUINT_TO_POINTER(record->tid));
	}
}

static void take_probed(void *context, const ProbeTarget *target, const BlockedThread *thread)
{
	SwitchWaits *waits = context;
	Waiter *waiter = lookup(waits, thread->tid);
	/*
	 * A probe of one thread counts only while the same wait goes on. A probe of all threads, at
	 * the start, counts only for those that no record has told of.
	 */
	if (target->thread.tid ? !waiter || waiter->since != target->since : waiter != NULL)
		return;
	if (waiter && waiter->own_stack && !thread->trace)
		return;
	waiter = waiter_of(waits, tasks_find(waits->sources->tasks, target->pid, thread->tid));
	if (!target->thread.tid)
		waiter->since = waiter->began = waits->start;
	set_stack(
		waits, waiter,
		blocked_thread_stack(thread, waits->sources, (RawSample){ .task = waiter->task }));
}

void switch_waits_attach(SwitchWaits *waits, uint32_t pid)
{
	wait_probes_add(&waits->probes, &(ProbeTarget){ .pid = pid });
	wait_probes_advance(&waits->probes);
}

void switch_waits_advance(SwitchWaits *waits)
{
	wait_probes_advance(&waits->probes);
}

void switch_waits_probe(SwitchWaits *waits, uint64_t now)
{
	GHashTableIter waiters;
	g_hash_table_iter_init(&waiters, waits->waiters);
	for (Waiter *waiter; g_hash_table_iter_next(&waiters, NULL, (void **)&waiter);) {
		if (!waiter->since || waiter->since + SHORT_WAIT > now || waiter->preempted ||
		    waiter->probed)
			continue;
		const LiveProcess *process = waiter->task->process;
		ProbeTarget target = { .pid = process->facts.pid,
				       .thread.tid = waiter->task->tid,
				       .since = waiter->since };
		target.has_runtime = runtime_stacks_target(waits->sources->runtimes, process,
							   &target.runtime, &target.keys);
		waiter->probed = !waiter->own_stack || (target.has_runtime && !waiter->traced);
		if (waiter->probed)
			wait_probes_add(&waits->probes, &target);
	}
	wait_probes_advance(&waits->probes);
}

/*
 * A thread that has left the cgroup makes no more records, so its wait might never be seen to end.
 */
static bool has_moved(const SwitchWaits *waits, const Waiter *waiter)
{
	const Task *task = waiter->task;
	return waits->by_cgroup && waiter->since && task->cgroup_id &&
	       cgroup_names_id_of(waits->sources->cgroups, task->tid) != task->cgroup_id;
}

void switch_waits_close(SwitchWaits *waits, uint64_t time)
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
