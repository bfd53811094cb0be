#include "daemon/collect/waits/tracked_waits.h"

#include "daemon/collect/waits/open_waits.h"
#include "daemon/collect/waits/wait_account.h"

enum {
	MAX_OUTSIDERS = 1024
};

typedef struct {
	Task *task; /* NULL until the thread itself has reported */
	uint32_t cpu;
	uint64_t heard_at;
	WaitAccount account;
	/* Of the wait that began at `since`: its stack if a sweep found that, and its waker. */
	uint64_t since;
	WaitCause cause;
	WaitReport *uncharged; /* the last sweep's report, until that stack is found; else NULL */
} Waiter;

struct TrackedWaits {
	const WaitSources *sources;
	TrackedWaitsOptions options;
	GHashTable *waiters;   /* by the tracker's id */
	GHashTable *outsiders; /* of Thread, by tid: those known only from others' waits */
	OpenWaits *open;
	UserStack no_frames;
};

static void free_waiter(void *data)
{
	Waiter *waiter = data;
	g_clear_pointer(&waiter->task, task_unref);
	wait_account_forget_stacks(&waiter->account);
	wait_cause_clear(&waiter->cause);
	g_free(waiter->uncharged);
	g_free(waiter);
}

static Waiter *lookup(const TrackedWaits *waits, uint64_t id)
{
	return g_hash_table_lookup(waits->waiters, GSIZE_TO_POINTER(id));
}

static Waiter *waiter_of(TrackedWaits *waits, const WaitReport *report)
{
	Waiter *waiter = lookup(waits, report->id);
	if (!waiter) {
		waiter = g_new0(Waiter, 1);
		waiter->cpu = UNKNOWN_ID;
		g_hash_table_insert(waits->waiters, GSIZE_TO_POINTER(report->id), waiter);
	}
	waiter->heard_at = report->time;
	if (waiter->since != report->since) {
		waiter->since = report->since;
		wait_cause_clear(&waiter->cause);
		g_clear_pointer(&waiter->uncharged, g_free);
	}
	return waiter;
}

static ChargeTarget target_of(const TrackedWaits *waits, const Waiter *waiter)
{
	return (ChargeTarget){ waits->sources->writer_queue,
			       wait_tracker_checkpoint(waits->options.tracker),
			       { .thread = task_stored(waiter->task),
				 .cpu = waiter->cpu,
				 .counter = waits->sources->counter } };
}

static void charge_open_wait(TrackedWaits *waits, Waiter *waiter, const WaitReport *report)
{
	WaitCause place = { .stack = waiter->cause.stack };
	ChargeTarget target = target_of(waits, waiter);
	const WaitCause own[PART_COUNT] = { waiter->cause, waiter->cause, place, place };
	wait_account_charge_latest(&waiter->account, report, own, &target);
}

static void take_found(void *context, uint64_t id, uint64_t since, WaitStack *stack)
{
	TrackedWaits *waits = context;
	Waiter *waiter = lookup(waits, id);
	if (!waiter || waiter->since != since || !waiter->uncharged)
		return;
	g_autofree WaitReport *report = g_steal_pointer(&waiter->uncharged);
	waiter->cause.stack = wait_stack_ref(stack);
	charge_open_wait(waits, waiter, report);
}

TrackedWaits *tracked_waits_new(const WaitSources *sources, const TrackedWaitsOptions *options)
{
	TrackedWaits *waits = g_new0(TrackedWaits, 1);
	waits->sources = sources;
	waits->options = *options;
	waits->waiters = g_hash_table_new_full(NULL, NULL, NULL, free_waiter);
	waits->outsiders = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)thread_unref);
	waits->open = open_waits_new(sources, take_found, waits);
	return waits;
}

void tracked_waits_free(TrackedWaits *waits)
{
	open_waits_free(waits->open);
	g_hash_table_unref(waits->outsiders);
	g_hash_table_unref(waits->waiters);
	g_free(waits);
}

bool wait_report_decode(const void *data, size_t size, StackReport *report)
{
	if (size < sizeof report->report)
		return false;
	memcpy(report, data, MIN(size, sizeof *report));
	return report->report.tag == WAIT_TAG;
}

bool wait_report_has_user_stack(const StackReport *report)
{
	return report->report.has_stack && report->has_user_stack;
}

static void set_cgroup(const TrackedWaits *waits, Task *task, uint64_t id)
{
	if (id && id != task->cgroup_id)
		task_set_cgroup(task, id,
				cgroup_names_find(waits->sources->cgroups, id, task->tid));
}

static Thread *outsider_of(TrackedWaits *waits, const OtherThread *other, const char *comm)
{
	Thread *thread = g_hash_table_lookup(waits->outsiders, GUINT_TO_POINTER(other->tid));
	uint32_t pid = other->pid ?: UNKNOWN_ID;
	if (thread && thread->process->pid == pid && g_str_equal(thread->comm, comm))
		return thread;
	if (g_hash_table_size(waits->outsiders) >= MAX_OUTSIDERS)
		g_hash_table_remove_all(waits->outsiders);
	g_autoptr(Process) process = process_new(&(Process){ .pid = pid });
	const char *cgroup = cgroup_names_find(waits->sources->cgroups, other->cgroup, other->tid);
	thread = thread_new(&(Thread){ .process = process,
				       .tid = other->tid ?: UNKNOWN_ID,
				       .comm = comm,
				       .cgroup = cgroup });
	g_hash_table_insert(waits->outsiders, GUINT_TO_POINTER(other->tid), thread);
	return thread;
}

/* Only lent. NULL for an idle CPU. */
static Thread *thread_of(TrackedWaits *waits, const OtherThread *other)
{
	if (!other->exists)
		return NULL;
	char comm[COMM_SIZE + 1] = "";
	memcpy(comm, other->comm, COMM_SIZE);
	if (!other->is_in_scope &&
	    !(waits->options.knows_all_processes && other->pid && other->tid))
		return outsider_of(waits, other, comm);
	Task *task = tasks_find(waits->sources->tasks, other->pid, other->tid);
	if (!*task->comm)
		task_rename(task, comm);
	set_cgroup(waits, task, other->cgroup);
	return task_stored(task);
}

static WaitStack *stack_of(TrackedWaits *waits, const StackReport *report, RawSample *raw)
{
	RawSample kernel_only = { .user = &waits->no_frames };
	if (!raw) {
		kernel_only.task = tasks_find(waits->sources->tasks, UNKNOWN_ID, UNKNOWN_ID);
		raw = &kernel_only;
	}
	raw->kernel = report->kernel.frames;
	raw->kernel_depth = MIN(report->kernel.depth, WAIT_KERNEL_DEPTH);
	return wait_stack_new(waits->sources->resolver, raw,
			      report->report.in_io ? WAIT_DISK : WAIT_OTHER);
}

static void take_waker(TrackedWaits *waits, const StackReport *report, RawSample *raw)
{
	WaitCause *cause = &waiter_of(waits, &report->report)->cause;
	Thread *waker = thread_of(waits, &report->other);
	if (!waker || cause->other)
		return;
	cause->other = thread_ref(waker);
	cause->other_stack = stack_of(waits, report, raw);
}

/* The waits before an exec are the former program's, and its stacks stand for no later ones. */
static void charge_earlier(TrackedWaits *waits, Waiter *waiter, const WaitReport *report,
			   Task *task)
{
	set_cgroup(waits, task, report->cgroup);
	waiter->task = waiter->task ?: task_ref(task);
	ChargeTarget target = target_of(waits, waiter);
	wait_account_charge_earlier(&waiter->account, report, &target);
	if (waiter->task != task) {
		wait_account_forget_stacks(&waiter->account);
		task_unref(waiter->task);
		waiter->task = task_ref(task);
	}
}

void tracked_waits_take(TrackedWaits *waits, const StackReport *stacked, uint32_t cpu,
			RawSample *raw)
{
	const WaitReport *report = &stacked->report;
	if (report->kind == REPORT_WAKER) {
		take_waker(waits, stacked, raw);
		return;
	}
	Waiter *waiter = waiter_of(waits, report);
	g_clear_pointer(&waiter->uncharged, g_free);
	open_waits_drop(waits->open, report->id);
	waiter->cpu = waits->options.keeps_cpus ? cpu : UNKNOWN_ID;
	charge_earlier(waits, waiter, report,
		       tasks_find(waits->sources->tasks, report->pid, report->tid));

	g_autoptr(WaitStack) stack = report->has_stack ? stack_of(waits, stacked, raw)
						       : wait_stack_ref(waiter->cause.stack);
	bool was_queued = report->has_stack && report->parts[PART_QUEUED].stacked;
	WaitCause blocked = { stack, waiter->cause.other, waiter->cause.other_stack };
	const WaitCause own[] = {
		[PART_BLOCKED] = blocked,
		[PART_ELSEWHERE] = blocked,
		[PART_THROTTLED] = { stack },
		[PART_QUEUED] = { stack, was_queued ? thread_of(waits, &stacked->other) : NULL },
	};
	ChargeTarget target = target_of(waits, waiter);
	wait_account_charge_latest(&waiter->account, report, own, &target);
	wait_cause_clear(&waiter->cause);
	if (report->kind == REPORT_THREAD_ENDED)
		g_hash_table_remove(waits->waiters, GSIZE_TO_POINTER(report->id));
}

static void take_swept(TrackedWaits *waits, const WaitReport *report)
{
	/* The thread has gone on since, or is just now making a report of its own. */
	Waiter *waiter = lookup(waits, report->id);
	uint32_t sequence = waiter ? waiter->account.sequence : 0;
	if ((waiter && waiter->heard_at > report->time) || report->sequence < sequence ||
	    (report->sequence > sequence && report->since == report->time)) {
		if (waiter)
			waiter->heard_at = MAX(waiter->heard_at, report->time);
		return;
	}
	waiter = waiter_of(waits, report);
	/* Asking for a task would read its process's mappings again, had they been evicted. */
	Task *task = waiter->task && !report->has_stack
			     ? waiter->task
			     : tasks_find(waits->sources->tasks, report->pid, report->tid);
	charge_earlier(waits, waiter, report, task);
	if (report->has_stack || waiter->uncharged) {
		g_free(waiter->uncharged);
		waiter->uncharged = g_memdup2(report, sizeof *report);
	} else if (!writer_queue_is_full(waits->sources->writer_queue)) {
		charge_open_wait(waits, waiter, report);
	}
	if (report->has_stack)
		open_waits_add(waits->open, (const OpenWaitReport *)report, task);
}

void tracked_waits_take_swept(TrackedWaits *waits, const void *reports, size_t size)
{
	for (size_t at = 0; at + sizeof(WaitReport) <= size;) {
		const WaitReport *report = (const void *)((const char *)reports + at);
		at += report->has_stack ? sizeof(OpenWaitReport) : sizeof(WaitReport);
		if (at <= size)
			take_swept(waits, report);
	}
}

static gboolean is_silent(void *id G_GNUC_UNUSED, void *waiter, void *since)
{
	return ((Waiter *)waiter)->heard_at < *(uint64_t *)since;
}

void tracked_waits_end_sweep(TrackedWaits *waits, uint64_t start)
{
	g_hash_table_foreach_remove(waits->waiters, is_silent, &start);
}

void tracked_waits_advance(TrackedWaits *waits)
{
	open_waits_advance(waits->open);
}

bool tracked_waits_are_busy(const TrackedWaits *waits)
{
	return open_waits_are_busy(waits->open);
}

void tracked_waits_finish(TrackedWaits *waits)
{
	open_waits_finish(waits->open);
}
