#include "daemon/collect/waits/wait_probes.h"

#include <inttypes.h>

enum {
	MAX_RUNNING = 4
};

typedef struct {
	WaitProbes *probes; /* only for finishing */
	ProbeTarget target;
	char *procfs;
	GArray *tids; /* those that are left; NULL until they are listed */
	GArray *threads;
} Probe;

static void free_probe(void *data)
{
	Probe *probe = data;
	g_clear_pointer(&probe->tids, g_array_unref);
	g_free(probe->procfs);
	g_free(probe);
}

void wait_probes_clear(WaitProbes *probes)
{
	g_queue_clear_full(&probes->waiting, free_probe);
}

void wait_probes_add(WaitProbes *probes, ProbeTarget target)
{
	Probe *probe = g_new(Probe, 1);
	*probe = (Probe){ probes, target, .procfs = g_strdup(probes->machine->procfs) };
	if (target.tid)
		probe->tids =
			g_array_append_val(g_array_new(FALSE, FALSE, sizeof(uint32_t)), target.tid);
	g_queue_push_tail(&probes->waiting, probe);
	wait_probes_advance(probes);
}

static void run_probe(void *job)
{
	Probe *probe = job;
	g_autofree char *directory =
		g_strdup_printf("%s/%" PRIu32 "/task", probe->procfs, probe->target.pid);
	if (!probe->tids)
		probe->tids = proc_list_ids(directory);
	probe->threads = blocked_threads_read(probe->procfs, probe->target.pid, probe->tids);
	for (guint i = 0; probe->target.has_runtime && i < probe->threads->len; i++)
		blocked_thread_trace(probe->procfs,
				     &g_array_index(probe->threads, BlockedThread, i),
				     &probe->target.runtime, probe->target.keys);
}

static void finish_probe(void *job)
{
	Probe *probe = job;
	WaitProbes *probes = probe->probes;
	probes->running--;
	g_autoptr(GArray) threads = probe->threads;
	for (guint i = 0; i < threads->len; i++)
		probes->found(probes->context, &probe->target,
			      &g_array_index(threads, BlockedThread, i));
	if (probe->tids->len)
		g_queue_push_tail(&probes->waiting, probe);
	else
		free_probe(probe);
}

void wait_probes_advance(WaitProbes *probes)
{
	static const JobKind kind = { run_probe, finish_probe };
	while (probes->waiting.length && probes->running < MAX_RUNNING &&
	       resolver_has_room(probes->resolver)) {
		probes->running++;
		loader_submit(probes->loader, &kind, g_queue_pop_head(&probes->waiting));
	}
}
