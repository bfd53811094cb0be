#include "tools/query/files/parallel.h"

#include "tools/profile/merge.h"

#include <sched.h>

enum {
	/*
	 * In bytes: the memory that all workers together may use for loaded files, what each needs
	 * in any case, and what it needs for each byte of a file.
	 */
	WORKERS_MAX_SIZE = 128 << 20,
	WORKER_BASE_SIZE = 4 << 20,
	BYTES_WITH_STACKS = 32,
	BYTES_WITHOUT_STACKS = 4,
	WATCH_US = 50000,
};

static const Part *part_of(const Pass *pass, const GArray *files, size_t index)
{
	return &pass->plan->parts[g_array_index(files, PassFile, index).part];
}

static size_t count_cores(void)
{
	cpu_set_t allowed;
	return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
								   : g_get_num_processors();
}

static size_t count_workers(const Pass *pass, Detail detail, const GArray *files)
{
	/* Each worker would hold most stacks again, and joining them is as slow as reading them. */
	if (detail.flags & DETAIL_STACKS)
		return 1;
	uint64_t largest = 0;
	for (size_t i = 0; i < files->len; i++) {
		const Part *part = part_of(pass, files, i);
		bool stacks =
			part->header && pass_read_detail(pass, detail, part->header) & ~READ_LEAVES;
		largest = MAX(largest,
			      part->size * (stacks ? BYTES_WITH_STACKS : BYTES_WITHOUT_STACKS));
	}
	size_t most = MIN(count_cores(), MAX(WORKERS_MAX_SIZE / (WORKER_BASE_SIZE + largest), 2));
	return CLAMP(files->len, 1, most);
}

static Profile *profile_like(const Pass *pass, const Profile *first)
{
	Profile *profile = profile_new(first->detail);
	profile_use_debug_info(profile, pass->debug, !pass->selection->no_inline);
	for (uint32_t i = 0; i < first->event_count; i++)
		profile_add_event(profile, &first->events[i]);
	return profile;
}

/*
 * Gives each worker consecutive files, so that joining the workers in order gives what one worker
 * would.
 */
static void share_out(const Pass *pass, GArray *files, uint64_t bytes, Worker *workers,
		      size_t count)
{
	uint64_t given = 0;
	for (size_t i = 0, worker = 0; i < files->len; i++) {
		uint64_t size = part_of(pass, files, i)->size;
		if (workers[worker].file_count && worker + 1 < count &&
		    given + size / 2 >= bytes * (worker + 1) / count)
			worker++;
		if (!workers[worker].file_count++)
			workers[worker].files = &g_array_index(files, PassFile, i);
		given += size;
	}
}

typedef struct {
	Worker *worker;
	GAsyncQueue *finished;
	GThread *thread;
} WorkerThread;

static void *work(void *data)
{
	WorkerThread *running = data;
	worker_read(running->worker);
	g_async_queue_push(running->finished, running);
	return NULL;
}

static bool run_workers(Worker *workers, size_t count, uint64_t bytes,
			const ProgressCallback *on_progress, GError **error)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	g_autofree WorkerThread *threads = g_new(WorkerThread, count);
	SharedCounts *counts = workers[0].counts;
	g_autoptr(GError) failure = NULL;
	counts->stop = !progress_callback_call(on_progress, 0, bytes, &failure);
	for (size_t i = 0; i < count; i++) {
		threads[i] = (WorkerThread){ &workers[i], finished, NULL };
		threads[i].thread = g_thread_try_new("worker", work, &threads[i], NULL);
		if (!threads[i].thread)
			work(&threads[i]);
	}
	for (size_t left = count; left > 0;) {
		if (g_async_queue_timeout_pop(finished, WATCH_US))
			left--;
		else if (!failure &&
			 !progress_callback_call(on_progress, counts->bytes_read, bytes, &failure))
			counts->stop = true;
	}
	for (size_t i = 0; i < count; i++) {
		g_clear_pointer(&threads[i].thread, g_thread_join);
		if (!failure)
			failure = g_steal_pointer(&workers[i].error);
		g_clear_error(&workers[i].error);
	}
	if (!failure)
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

bool parallel_read(const Pass *pass, GArray *files, Profile *profile, Uncertainty *uncertainty,
		   const ProgressCallback *on_progress, GError **error)
{
	uint64_t bytes = 0;
	for (size_t i = 0; i < files->len; i++)
		bytes += part_of(pass, files, i)->size;
	size_t count = count_workers(pass, profile->detail, files);
	SharedCounts counts = { 0 };
	g_autofree Worker *workers = g_new(Worker, count);
	for (size_t i = 0; i < count; i++)
		workers[i] = (Worker){ .pass = pass,
				       .counts = &counts,
				       .reads_ahead = count == 1,
				       .profile = i ? profile_like(pass, profile) : profile,
				       .uncertainty = uncertainty_make() };
	share_out(pass, files, bytes, workers, count);

	bool done = run_workers(workers, count, bytes, on_progress, error);
	for (size_t i = 0; i < count; i++) {
		g_auto(Uncertainty) of_worker = workers[i].uncertainty;
		g_autoptr(Profile) part = i ? workers[i].profile : NULL;
		uncertainty_merge(uncertainty, &of_worker);
		if (done && part)
			profile_merge(profile, part);
	}
	return done;
}
