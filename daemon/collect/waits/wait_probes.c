#include "daemon/collect/waits/wait_probes.h"

#include "daemon/collect/proc_files.h"

#include <inttypes.h>

enum {
	MAX_RUNNING = 4,
	BATCH_BYTES = 512 << 10,
};

/* A batch of threads of one process, so that a stuck process holds up no other. */
typedef struct {
	WaitProbes *probes; /* only for finishing */
	char *procfs;
	ProbeTarget common; /* what they share */
	GArray *left;	    /* of ProbedThread; NULL until the process's threads are listed */
	GArray *read;
} Probe;

typedef struct {
	uint64_t id, since;
	BlockedThread thread;
} ProbedThread;

static GArray *thread_list_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(ProbedThread));
}

static void free_probe(void *data)
{
	Probe *probe = data;
	g_clear_pointer(&probe->left, g_array_unref);
	g_free(probe->procfs);
	g_free(probe);
}

void wait_probes_clear(WaitProbes *probes)
{
	g_queue_clear_full(&probes->waiting, free_probe);
}

static bool can_join(const Probe *probe, const ProbeTarget *target)
{
	const ProbeTarget *common = &probe->common;
	return common->thread.tid && target->thread.tid && common->pid == target->pid &&
	       common->has_runtime == target->has_runtime &&
	       (!target->has_runtime || runtime_target_is_copy(&common->runtime, &target->runtime));
}

void wait_probes_add(WaitProbes *probes, const ProbeTarget *target)
{
	Probe *probe = g_queue_peek_tail(&probes->waiting);
	if (!probe || !can_join(probe, target)) {
		probe = g_new(Probe, 1);
		*probe = (Probe){ probes, g_strdup(probes->sources->machine->procfs), *target,
				  .left = target->thread.tid ? thread_list_new() : NULL };
		g_queue_push_tail(&probes->waiting, probe);
	}
	probe->common.keys = target->keys;
	if (probe->left)
		g_array_append_vals(probe->left,
				    &(ProbedThread){ target->id, target->since, target->thread },
				    1);
}

static GArray *list_threads(const Probe *probe)
{
	g_autofree char *directory =
		g_strdup_printf("%s/%" PRIu32 "/task", probe->procfs, probe->common.pid);
	g_autoptr(GArray) tids = proc_list_ids(directory);
	GArray *threads = thread_list_new();
	for (guint i = 0; i < tids->len; i++)
		g_array_append_vals(
			threads, &(ProbedThread){ .thread.tid = g_array_index(tids, uint32_t, i) },
			1);
	return threads;
}

static void run_probe(void *job)
{
	Probe *probe = job;
	const ProbeTarget *common = &probe->common;
	probe->left = probe->left ?: list_threads(probe);
	probe->read = thread_list_new();
	for (size_t bytes = 0; probe->left->len && bytes < BATCH_BYTES;) {
		ProbedThread probed =
			g_array_index(probe->left, ProbedThread, probe->left->len - 1);
		g_array_set_size(probe->left, probe->left->len - 1);
		BlockedThread *thread = &probed.thread;
		if (!common->is_located &&
		    !blocked_thread_locate(probe->procfs, common->pid, thread))
			continue;
		if (!blocked_thread_read(probe->procfs, thread,
					 common->has_runtime ? &common->runtime : NULL,
					 common->keys))
			continue;
		bytes += sizeof probed + (thread->stack ? g_bytes_get_size(thread->stack) : 0);
		g_array_append_val(probe->read, probed);
	}
}

static void finish_probe(void *job)
{
	Probe *probe = job;
	WaitProbes *probes = probe->probes;
	probes->running--;
	g_autoptr(GArray) read = probe->read;
	ProbeTarget target = probe->common;
	for (guint i = 0; i < read->len; i++) {
		ProbedThread *probed = &g_array_index(read, ProbedThread, i);
		target.id = probed->id;
		target.since = probed->since;
		probes->found(probes->context, &target, &probed->thread);
		blocked_thread_clear(&probed->thread);
	}
	if (probe->left->len)
		g_queue_push_tail(&probes->waiting, probe);
	else
		free_probe(probe);
}

void wait_probes_advance(WaitProbes *probes)
{
	static const JobKind kind = { run_probe, finish_probe };
	while (probes->waiting.length && probes->running < MAX_RUNNING &&
	       resolver_has_room(probes->sources->resolver)) {
		probes->running++;
		loader_submit(probes->sources->loader, &kind, g_queue_pop_head(&probes->waiting));
	}
}
