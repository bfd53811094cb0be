#include "daemon/collect/loader.h"

#include "daemon/collect/clock.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
	MAX_JOBS_PER_DEVICE = 8,
	MAX_THREADS = 128,
};
/* A job that takes longer gets a thread of its own. */
#define SLOW_JOB (100 * MILLISECOND)
/* Jobs are stuck when for this long none has ended, and the process has hardly run. */
#define STUCK_AFTER SECOND
#define HARDLY_RUN (5 * MILLISECOND)

typedef struct {
	uint64_t number;
	unsigned admitted; /* how many of its jobs the thread pool has */
	bool is_slow;
	GQueue deferred; /* of Ticket */
} Device;

typedef struct {
	const JobKind *kind;
	void *job;
	Device *device; /* may be NULL */
	_Atomic uint64_t started;
	GList link; /* in `admitted`, or its device's `deferred` */
} Ticket;

struct Loader {
	GThreadPool *pool; /* NULL when jobs run at once */
	GAsyncQueue *done;
	int doorbell, timer, epoll;
	atomic_bool wake_is_pending;
	uint64_t next_look;  /* when the timer ends; 0 while it is off */
	GQueue admitted;     /* of Ticket: the jobs that the thread pool has */
	GHashTable *devices; /* those that have jobs */
};

void loader_wake(Loader *loader)
{
	if (!atomic_exchange(&loader->wake_is_pending, true))
		eventfd_write(loader->doorbell, 1);
}

static void work(void *data, void *context)
{
	Ticket *ticket = data;
	Loader *loader = context;
	ticket->started = clock_now();
	ticket->kind->run(ticket->job);
	g_async_queue_push(loader->done, ticket);
	loader_wake(loader);
}

Loader *loader_new(bool at_once)
{
	Loader *loader = g_new0(Loader, 1);
	loader->done = g_async_queue_new();
	loader->devices = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	loader->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	loader->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	loader->epoll = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event readable = { .events = EPOLLIN };
	epoll_ctl(loader->epoll, EPOLL_CTL_ADD, loader->doorbell, &readable);
	epoll_ctl(loader->epoll, EPOLL_CTL_ADD, loader->timer, &readable);
	if (!at_once)
		loader->pool = g_thread_pool_new(work, loader, 1, TRUE, NULL);
	return loader;
}

void loader_stop(Loader *loader)
{
	for (uint64_t end = clock_now() + LOADING_DEADLINE;
	     clock_now() < end && loader_wait(loader);)
		continue;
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
	g_hash_table_unref(loader->devices);
	close(loader->epoll);
	close(loader->timer);
	close(loader->doorbell);
	g_free(loader);
}

/* Setting the timer also takes back its last expiry. */
static void set_timer(Loader *loader, bool on)
{
	loader->next_look = on ? clock_now() + SLOW_JOB : 0;
	timerfd_settime(loader->timer, 0,
			&(struct itimerspec){ .it_value.tv_nsec = on ? SLOW_JOB : 0 }, NULL);
}

static void admit(Loader *loader, Ticket *ticket)
{
	if (ticket->device)
		ticket->device->admitted++;
	g_queue_push_tail_link(&loader->admitted, &ticket->link);
	g_thread_pool_push(loader->pool, ticket, NULL);
	if (loader->admitted.length > 1 && !loader->next_look)
		set_timer(loader, true);
}

static Device *device_of(Loader *loader, uint64_t number)
{
	Device *device = g_hash_table_lookup(loader->devices, &number);
	if (!device) {
		device = g_new0(Device, 1);
		device->number = number;
		g_hash_table_insert(loader->devices, &device->number, device);
	}
	return device;
}

void loader_submit_on(Loader *loader, dev_t device, const JobKind *kind, void *job)
{
	if (!loader->pool) {
		kind->run(job);
		kind->finish(job);
		return;
	}
	Ticket *ticket = g_new(Ticket, 1);
	*ticket = (Ticket){ .kind = kind,
			    .job = job,
			    .device = device ? device_of(loader, device) : NULL,
			    .link.data = ticket };
	if (ticket->device && ticket->device->admitted == MAX_JOBS_PER_DEVICE)
		g_queue_push_tail_link(&ticket->device->deferred, &ticket->link);
	else
		admit(loader, ticket);
}

void loader_submit(Loader *loader, const JobKind *kind, void *job)
{
	loader_submit_on(loader, 0, kind, job);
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
	return loader->epoll;
}

bool loader_is_idle(const Loader *loader)
{
	return loader->admitted.length == 0;
}

/* One thread for each slow job, and for each that is likely to follow it, and one for the rest. */
static void fit_threads(Loader *loader)
{
	int threads = 1;
	bool some_wait = false;
	uint64_t now = clock_now();
	for (GList *link = loader->admitted.head; link; link = link->next) {
		Ticket *ticket = link->data;
		uint64_t started = ticket->started;
		bool slow = started && now >= started + SLOW_JOB;
		if (slow && ticket->device)
			ticket->device->is_slow = true;
		threads += slow || (ticket->device && ticket->device->is_slow);
		some_wait |= !started;
	}
	threads = MIN(threads, MAX_THREADS);
	if (threads != g_thread_pool_get_max_threads(loader->pool))
		g_thread_pool_set_max_threads(loader->pool, threads, NULL);
	set_timer(loader, some_wait && threads < MAX_THREADS);
}

static void retire(Loader *loader, Ticket *ticket)
{
	g_queue_unlink(&loader->admitted, &ticket->link);
	Device *device = ticket->device;
	if (!device)
		return;
	device->admitted--;
	device->is_slow = false;
	if (device->deferred.length)
		admit(loader, g_queue_pop_head_link(&device->deferred)->data);
	else if (!device->admitted)
		g_hash_table_remove(loader->devices, &device->number);
}

bool loader_collect(Loader *loader)
{
	bool any = false;
	eventfd_t wakeups;
	if (loader->wake_is_pending && eventfd_read(loader->doorbell, &wakeups) == 0) {
		loader->wake_is_pending = false;
		for (Ticket *ticket; (ticket = g_async_queue_try_pop(loader->done)); any = true) {
			retire(loader, ticket);
			ticket->kind->finish(ticket->job);
			g_free(ticket);
		}
	}
	if (loader->pool && loader->next_look &&
	    (loader_is_idle(loader) || clock_now() >= loader->next_look))
		fit_threads(loader);
	return any;
}

bool loader_wait(Loader *loader)
{
	uint64_t since = clock_now(), cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	for (uint64_t end = since + LOADING_DEADLINE; !loader_is_idle(loader);) {
		poll(&(struct pollfd){ .fd = loader->epoll, .events = POLLIN }, 1,
		     SLOW_JOB / MILLISECOND);
		if (loader_collect(loader))
			return true;
		uint64_t now = clock_now(), cpu_now = clock_read(CLOCK_PROCESS_CPUTIME_ID);
		if (cpu_now > cpu_time + HARDLY_RUN) {
			since = now;
			cpu_time = cpu_now;
		}
		if (now >= MIN(since + STUCK_AFTER, end))
			break;
	}
	return false;
}
