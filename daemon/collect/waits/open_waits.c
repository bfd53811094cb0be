#include "daemon/collect/waits/open_waits.h"

#include "daemon/collect/waits/wait_probes.h"

enum {
	MAX_RETRIES = 3
};

typedef struct {
	uint64_t since, runs;
	Task *task;
	Registers registers;
	unsigned retries;
	bool is_64_bit, in_io;
	bool knows_runtime; /* it was last probed with its process's runtime */
	WaitStack *stack;   /* NULL until it has been probed */
	size_t kernel_depth;
	uint64_t kernel[];
} OpenWait;

struct OpenWaits {
	const WaitSources *sources;
	OpenWaitFound *found;
	void *context;
	WaitProbes probes;
	GHashTable *by_thread; /* of OpenWait */
	GArray *resolving; /* the thread ids of waits with a stack that `found` has not had yet */
};

static void free_wait(void *data)
{
	OpenWait *wait = data;
	task_unref(wait->task);
	wait_stack_unref(wait->stack);
	g_free(wait);
}

static OpenWait *lookup(const OpenWaits *open, uint64_t thread_id)
{
	return g_hash_table_lookup(open->by_thread, GSIZE_TO_POINTER(thread_id));
}

static WaitStack *stack_of(const OpenWaits *open, const OpenWait *wait, const BlockedThread *thread)
{
	return blocked_thread_stack(thread, open->sources,
				    (RawSample){ .task = wait->task,
						 .kernel = wait->kernel,
						 .kernel_depth = wait->kernel_depth });
}

static BlockedThread thread_of(const OpenWait *wait)
{
	return (BlockedThread){ .tid = wait->task->tid,
				.reason = wait->in_io ? WAIT_DISK : WAIT_OTHER,
				.runs = wait->runs,
				.registers = wait->is_64_bit ? wait->registers : (Registers){ 0 } };
}

static void take_probed(void *context, const ProbeTarget *target, const BlockedThread *thread)
{
	OpenWaits *open = context;
	OpenWait *wait = lookup(open, target->id);
	if (!wait || wait->since != target->since)
		return;
	wait_stack_unref(wait->stack);
	tasks_need_mappings(open->sources->tasks, wait->task->process);
	wait->stack = stack_of(open, wait, thread);
	g_array_append_vals(open->resolving, &target->id, 1);
}

OpenWaits *open_waits_new(const WaitSources *sources, OpenWaitFound *found, void *context)
{
	OpenWaits *open = g_new(OpenWaits, 1);
	*open = (OpenWaits){ sources,
			     found,
			     context,
			     { sources, take_probed, .context = open },
			     g_hash_table_new_full(NULL, NULL, NULL, free_wait),
			     g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
	return open;
}

void open_waits_free(OpenWaits *open)
{
	wait_probes_clear(&open->probes);
	g_hash_table_unref(open->by_thread);
	g_array_unref(open->resolving);
	g_free(open);
}

static ProbeTarget target_of(const OpenWaits *open, uint64_t thread_id, const OpenWait *wait)
{
	const LiveProcess *process = wait->task->process;
	ProbeTarget target = { .pid = process->facts.pid,
			       .id = thread_id,
			       .since = wait->since,
			       .is_located = true,
			       .thread = thread_of(wait) };
	target.has_runtime = runtime_stacks_target(open->sources->runtimes, process,
						   &target.runtime, &target.keys);
	return target;
}

void open_waits_add(OpenWaits *open, const OpenWaitReport *place, Task *task)
{
	size_t depth = MIN(place->kernel.depth, WAIT_KERNEL_DEPTH);
	OpenWait *wait = g_malloc(sizeof *wait + depth * sizeof *wait->kernel);
	*wait = (OpenWait){ .since = place->report.since,
			    .runs = place->runs,
			    .task = task_ref(task),
			    .registers = place->registers,
			    .is_64_bit = place->is_64_bit,
			    .in_io = place->report.in_io,
			    .kernel_depth = depth };
	memcpy(wait->kernel, place->kernel.frames, depth * sizeof *wait->kernel);
	g_hash_table_insert(open->by_thread, GSIZE_TO_POINTER(place->report.id), wait);
	ProbeTarget target = target_of(open, place->report.id, wait);
	wait->knows_runtime = target.has_runtime;
	wait_probes_add(&open->probes, &target);
}

void open_waits_drop(OpenWaits *open, uint64_t thread_id)
{
	g_hash_table_remove(open->by_thread, GSIZE_TO_POINTER(thread_id));
}

/* False while it has to wait. A process's runtime may be first noticed in this very stack. */
static bool conclude(OpenWaits *open, uint64_t thread_id)
{
	OpenWait *wait = lookup(open, thread_id);
	if (!wait || !wait->stack)
		return true;
	if (!wait_stack_is_resolved(wait->stack))
		return false;
	ProbeTarget target = target_of(open, thread_id, wait);
	if ((target.has_runtime && !wait->knows_runtime) ||
	    (wait_stack_was_cut_by_load(wait->stack) && wait->retries++ < MAX_RETRIES)) {
		wait->knows_runtime = target.has_runtime;
		wait_probes_add(&open->probes, &target);
	} else {
		open->found(open->context, thread_id, wait->since, wait->stack);
		open_waits_drop(open, thread_id);
	}
	return true;
}

void open_waits_advance(OpenWaits *open)
{
	for (guint i = open->resolving->len; i-- > 0;)
		if (conclude(open, g_array_index(open->resolving, uint64_t, i)))
			g_array_remove_index_fast(open->resolving, i);
	wait_probes_advance(&open->probes);
}

bool open_waits_are_busy(const OpenWaits *open)
{
	return open->resolving->len || open->probes.waiting.length || open->probes.running;
}

void open_waits_finish(OpenWaits *open)
{
	GHashTableIter waits;
	g_hash_table_iter_init(&waits, open->by_thread);
	for (void *id, *data; g_hash_table_iter_next(&waits, &id, &data);) {
		OpenWait *wait = data;
		BlockedThread unread = thread_of(wait);
		wait->stack = wait->stack ?: stack_of(open, wait, &unread);
		open->found(open->context, GPOINTER_TO_SIZE(id), wait->since, wait->stack);
		g_hash_table_iter_remove(&waits);
	}
}
