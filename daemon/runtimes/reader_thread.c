#include "daemon/runtimes/reader_thread.h"

#include "daemon/runtimes/held_thread.h"
#include "daemon/unwind/walk.h"
#include "libevents/watch.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	MAX_QUEUED_BYTES = 1 << 20,
	/* Events may be very frequent. A reader takes about a fifth of its CPU at most. */
	TIME_PER_WORK = 5,
	LONGEST_DEBT = 10 * 1000, /* microseconds of rest that it may owe before it sleeps */
};

static void free_queued(void *queued)
{
	g_bytes_unref(((QueuedTrace *)queued)->trace);
	g_free(queued);
}

static void free_thread(void *reader)
{
	if (reader)
		g_queue_clear_full(&((ReaderThread *)reader)->queue, free_queued);
	g_free(reader);
}

ReaderPool *reader_pool_new(const char *procfs, int64_t time_offset)
{
	ReaderPool *pool = g_atomic_rc_box_new0(ReaderPool);
	pool->procfs = g_strdup(procfs);
	pool->time_offset = time_offset;
	g_mutex_init(&pool->lock);
	g_cond_init(&pool->changed);
	pool->targets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	pool->attrs = g_hash_table_new(NULL, NULL);
	pool->threads = g_ptr_array_new_with_free_func(free_thread);
	return pool;
}

static void clear_pool(void *data)
{
	ReaderPool *pool = data;
	g_ptr_array_unref(pool->threads);
	g_hash_table_unref(pool->attrs);
	g_hash_table_unref(pool->targets);
	g_cond_clear(&pool->changed);
	g_mutex_clear(&pool->lock);
	g_free(pool->procfs);
}

void reader_pool_unref(ReaderPool *pool)
{
	g_atomic_rc_box_release_full(pool, clear_pool);
}

/* A sample of a process with a runtime. */
typedef struct {
	TallySample sample;
	Registers registers;
	RuntimeTarget target;
	UserStack unused;
	uint64_t record[(64 << 10) / 8];
} RuntimeSample;

static bool next_runtime_sample(ReaderThread *reader, RuntimeSample *next)
{
	ReaderPool *pool = reader->pool;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
	uint64_t now = (uint64_t)g_get_monotonic_time() * 1000;
	while (!pool->stopping && tally_ring_copy(reader->ring, &reader->position, next->record)) {
		const struct perf_event_attr *attr =
			g_hash_table_lookup(pool->attrs, GSIZE_TO_POINTER(next->record[1]));
		TallySample *sample = &next->sample;
		*sample = (TallySample){ .size = sizeof *sample };
		if (!attr || !tally_sample_decode(attr, (const void *)next->record, sample))
			continue;
		const RuntimeTarget *target =
			g_hash_table_lookup(pool->targets, GUINT_TO_POINTER(sample->pid));
		Walk walk;
		if (target && reader->queued_bytes < MAX_QUEUED_BYTES &&
		    walk_start(&walk, &next->unused, HOST_MACHINE, sample->registers_abi,
			       attr->sample_regs_user, sample->registers)) {
			next->registers = walk.registers;
			next->target = *target;
			sample->time += pool->time_offset;
			return true;
		}
	}
	reader->done_until = now;
	g_cond_broadcast(&pool->changed);
	return false;
}

static void read_samples(ReaderThread *reader, HeldThreadReader *held, RuntimeSample *next)
{
	ReaderPool *pool = reader->pool;
	held_thread_reader_begin(held);
	while (next_runtime_sample(reader, next)) {
		TraceKeys keys = { pool->keys.secret,
				   __atomic_load_n(&pool->keys.epoch, __ATOMIC_RELAXED) };
		int error = 0;
		GBytes *trace = held_thread_reader_trace(held, &next->sample, &next->registers,
							 &next->target, keys, &error);
		if (error)
			g_atomic_int_set(&pool->error, error);
		if (!trace)
			continue;
		g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
		g_queue_push_tail(
			&reader->queue,
			g_memdup2(&(QueuedTrace){ next->sample.time, trace }, sizeof(QueuedTrace)));
		reader->queued_bytes += g_bytes_get_size(trace);
	}
}

/*
 * Lets this thread take the CPU when it wakes. With privilege SCHED_FIFO always does so; without, a
 * short slice does from Linux 6.12.
 */
static void ask_to_preempt(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { .size = sizeof attr, .policy = SCHED_OTHER, .runtime = 100 * 1000 };
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) != 0) {
		attr.nice = nice(0);
		syscall(SYS_sched_setattr, 0, &attr, 0);
	}
}

static void stay_on(int cpu)
{
	cpu_set_t *cpus = CPU_ALLOC(cpu + 1);
	CPU_ZERO_S(CPU_ALLOC_SIZE(cpu + 1), cpus);
	CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), cpus);
	sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), cpus);
	CPU_FREE(cpus);
}

static void *run_reader(void *data)
{
	ReaderThread *reader = data;
	ReaderPool *pool = reader->pool;
	sigset_t wake;
	sigemptyset(&wake);
	sigaddset(&wake, SIGIO);
	pthread_sigmask(SIG_BLOCK, &wake, NULL);
	g_mutex_lock(&pool->lock);
	reader->tid = gettid();
	g_cond_broadcast(&pool->changed);
	g_mutex_unlock(&pool->lock);

	HeldThreadReader *held = held_thread_reader_new(pool->procfs);
	g_autofree RuntimeSample *next = g_new(RuntimeSample, 1);
	ask_to_preempt();
	stay_on(reader->cpu);
	for (gint64 rested_at = 0; !__atomic_load_n(&pool->stopping, __ATOMIC_RELAXED);) {
		if (sched_getcpu() != reader->cpu) /* the CPU has been offline */
			stay_on(reader->cpu);
		sigwaitinfo(&wake, NULL);
		gint64 start = g_get_monotonic_time();
		read_samples(reader, held, next);
		gint64 end = g_get_monotonic_time();
		rested_at = MAX(rested_at, start) +
			    MIN((end - start) * TIME_PER_WORK, LONGEST_DEBT / 2);
		if (rested_at > end + LONGEST_DEBT)
			g_usleep(LONGEST_DEBT);
	}
	held_thread_reader_free(held);
	g_mutex_lock(&pool->lock);
	pool->running--;
	g_cond_broadcast(&pool->changed);
	g_mutex_unlock(&pool->lock);
	reader_pool_unref(pool);
	return NULL;
}

ReaderThread *reader_thread_for(ReaderPool *pool, int cpu, const TallyRing *ring)
{
	if ((guint)cpu >= pool->threads->len)
		g_ptr_array_set_size(pool->threads, cpu + 1);
	if (pool->threads->pdata[cpu])
		return pool->threads->pdata[cpu];
	ReaderThread *reader = g_new(ReaderThread, 1);
	*reader = (ReaderThread){ .pool = g_atomic_rc_box_acquire(pool),
				  .cpu = cpu,
				  .ring = ring,
				  .position = tally_ring_position(ring) };
	GThread *thread = g_thread_try_new("tally-reader", run_reader, reader, NULL);
	if (!thread) {
		reader_pool_unref(pool);
		g_free(reader);
		return NULL;
	}
	g_thread_unref(thread);
	pool->running++;
	while (!reader->tid)
		g_cond_wait(&pool->changed, &pool->lock);
	return pool->threads->pdata[cpu] = reader;
}
