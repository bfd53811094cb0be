#include "daemon/runtimes/pinned_readers.h"

#include "daemon/runtimes/reader_thread.h"
#include "libevents/watch.h"

#include <signal.h>
#include <unistd.h>

/* How long after a sample its trace is waited for. */
#define LONGEST_READ (3 * G_TIME_SPAN_MILLISECOND)

struct PinnedReaders {
	ReaderPool *pool;
	GHashTable *sets; /* from each TallyCounterSet to its attr */
	bool is_started;
};

PinnedReaders *pinned_readers_new(const char *procfs, int64_t time_offset)
{
	PinnedReaders *readers = g_new(PinnedReaders, 1);
	*readers = (PinnedReaders){ .pool = reader_pool_new(procfs, time_offset),
				    .sets = g_hash_table_new(NULL, NULL) };
	return readers;
}

void pinned_readers_free(PinnedReaders *readers)
{
	ReaderPool *pool = readers->pool;
	g_mutex_lock(&pool->lock);
	__atomic_store_n(&pool->stopping, true, __ATOMIC_RELAXED);
	for (guint cpu = 0; cpu < pool->threads->len; cpu++)
		if (pool->threads->pdata[cpu])
			tgkill(getpid(), ((ReaderThread *)pool->threads->pdata[cpu])->tid, SIGIO);
	gint64 deadline = g_get_monotonic_time() + G_TIME_SPAN_SECOND;
	while (pool->running && g_cond_wait_until(&pool->changed, &pool->lock, deadline))
		continue;
	g_mutex_unlock(&pool->lock);
	reader_pool_unref(pool);
	g_hash_table_unref(readers->sets);
	g_free(readers);
}

static void wake_by(void *set, void *attr, void *context)
{
	ReaderPool *pool = context;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
	const TallyCounter *counter;
	for (size_t i = 0; (counter = tally_counter_set_get(set, i)); i++)
		g_hash_table_insert(pool->attrs, GSIZE_TO_POINTER(tally_counter_id(counter)), attr);
	const TallyCpus *cpus = tally_counter_set_cpus(set);
	for (int cpu = -1; (cpu = tally_cpus_next(cpus, cpu)) >= 0;) {
		const TallyRing *ring = tally_counter_set_output(set, cpu);
		const ReaderThread *reader = ring ? reader_thread_for(pool, cpu, ring) : NULL;
		if (reader)
			tally_counter_set_signal(set, cpu, reader->tid);
	}
}

void pinned_readers_follow(PinnedReaders *readers, const TallyCounterSet *set,
			   const struct perf_event_attr *attr)
{
	g_hash_table_insert(readers->sets, (void *)set, (void *)attr);
	if (readers->is_started)
		wake_by((void *)set, (void *)attr, readers->pool);
}

TraceKeys *pinned_readers_keys(PinnedReaders *readers)
{
	return &readers->pool->keys;
}

void pinned_readers_set_target(PinnedReaders *readers, uint32_t pid, const RuntimeTarget *target)
{
	ReaderPool *pool = readers->pool;
	g_mutex_lock(&pool->lock);
	if (target)
		g_hash_table_insert(pool->targets, GUINT_TO_POINTER(pid),
				    g_memdup2(target, sizeof *target));
	else
		g_hash_table_remove(pool->targets, GUINT_TO_POINTER(pid));
	g_mutex_unlock(&pool->lock);
	if (target && !readers->is_started) {
		readers->is_started = true;
		g_hash_table_foreach(readers->sets, wake_by, pool);
	}
}

GBytes *pinned_readers_take(PinnedReaders *readers, const TallySample *sample, bool *is_own)
{
	ReaderPool *pool = readers->pool;
	ReaderThread *reader =
		sample->cpu < pool->threads->len ? pool->threads->pdata[sample->cpu] : NULL;
	if (!reader)
		return NULL;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
	gint64 deadline = (gint64)(sample->time / 1000) + LONGEST_READ;
	while (!reader->queue.length && reader->done_until < sample->time &&
	       g_hash_table_contains(pool->targets, GUINT_TO_POINTER(sample->pid)) &&
	       g_cond_wait_until(&pool->changed, &pool->lock, deadline))
		continue;
	const QueuedTrace *next = g_queue_peek_head(&reader->queue);
	if (!next || next->time > sample->time)
		return NULL;
	g_autofree QueuedTrace *queued = g_queue_pop_head(&reader->queue);
	reader->queued_bytes -= g_bytes_get_size(queued->trace);
	*is_own = queued->time == sample->time;
	return queued->trace;
}

int pinned_readers_error(PinnedReaders *readers)
{
	return g_atomic_int_get(&readers->pool->error);
}
