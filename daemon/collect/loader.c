#include "daemon/collect/loader.h"

#include "daemon/collect/clock.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
	/* A dead file server holds one for each of its files that is in use. */
	MAX_THREADS = 128
};
#define STUCK_AFTER (500 * MILLISECOND)

typedef struct {
	const JobKind *kind;
	void *job;
	_Atomic uint64_t started;
	GList link; /* in `unfinished` */
} Ticket;

struct Loader {
	GThreadPool *pool; /* NULL when jobs run at once */
	GAsyncQueue *done;
	int doorbell;
	atomic_bool rung;
	GQueue unfinished;
};

static void work(void *data, void *context)
{
	Ticket *ticket = data;
	Loader *loader = context;
	ticket->started = clock_now();
	ticket->kind->run(ticket->job);
	g_async_queue_push(loader->done, ticket);
	if (!atomic_exchange(&loader->rung, true))
		eventfd_write(loader->doorbell, 1);
}

Loader *loader_new(bool at_once)
{
	Loader *loader = g_new0(Loader, 1);
	loader->done = g_async_queue_new();
	loader->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!at_once)
		loader->pool = g_thread_pool_new(work, loader, 1, TRUE, NULL);
	return loader;
}

void loader_stop(Loader *loader)
{
	while (!loader_is_idle(loader) && loader_wait(loader, STUCK_AFTER))
		loader_collect(loader);
	if (loader->pool && loader_is_idle(loader))
		g_thread_pool_free(g_steal_pointer(&loader->pool), TRUE, TRUE);
}

void loader_free(Loader *loader)
{
	/* A stuck thread may yet return, and then it needs all of this. */
	if (loader->pool && !loader_is_idle(loader)) {
		g_thread_pool_free(loader->pool, TRUE, FALSE);
		return;
	}
	loader_stop(loader);
	g_async_queue_unref(loader->done);
	close(loader->doorbell);
	g_free(loader);
}

void loader_submit(Loader *loader, const JobKind *kind, void *job)
{
	if (!loader->pool) {
		kind->run(job);
		kind->finish(job);
		return;
	}
	Ticket *ticket = g_new(Ticket, 1);
	*ticket = (Ticket){ .kind = kind, .job = job, .link.data = ticket };
	g_queue_push_tail_link(&loader->unfinished, &ticket->link);
	g_thread_pool_push(loader->pool, ticket, NULL);
}

typedef struct {
	void (*function)(void *data);
	void *data;
} Call;

static void run_call(void *job)
{
	const Call *call = job;
	call->function(call->data);
}

void loader_call(Loader *loader, void (*function)(void *data), void *data)
{
	static const JobKind kind = { run_call, g_free };
	loader_submit(loader, &kind, g_memdup2(&(Call){ function, data }, sizeof(Call)));
}

int loader_fd(const Loader *loader)
{
	return loader->doorbell;
}

bool loader_is_idle(const Loader *loader)
{
	return loader->unfinished.length == 0;
}

bool loader_collect(Loader *loader)
{
	eventfd_t rings;
	if (!loader->rung || eventfd_read(loader->doorbell, &rings) < 0)
		return false;
	loader->rung = false;
	for (Ticket *ticket; (ticket = g_async_queue_try_pop(loader->done));) {
		g_queue_unlink(&loader->unfinished, &ticket->link);
		ticket->kind->finish(ticket->job);
		g_free(ticket);
	}
	return true;
}

bool loader_wait(Loader *loader, uint64_t timeout)
{
	struct pollfd doorbell = { .fd = loader->doorbell, .events = POLLIN };
	return TEMP_FAILURE_RETRY(poll(&doorbell, 1, (int)(timeout / MILLISECOND))) > 0;
}

void loader_replace_stuck(Loader *loader)
{
	if (!loader->pool)
		return;
	/* Jobs start in order, so those under way are the first. */
	int threads = 1;
	for (GList *link = loader->unfinished.head; link && threads < MAX_THREADS;
	     link = link->next) {
		uint64_t started = ((Ticket *)link->data)->started;
		if (!started)
			break;
		threads += clock_now() - started > STUCK_AFTER;
	}
	if (threads != g_thread_pool_get_max_threads(loader->pool))
		g_thread_pool_set_max_threads(loader->pool, threads, NULL);
}
