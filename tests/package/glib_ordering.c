/*
 * Tells ThreadSanitizer what order GLib's locks, queues and counts give. They are made of futexes
 * and atomics in a library that it does not see into. The linker's --wrap sends our calls here.
 */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name) __typeof__(name) __real_##name, __wrap_##name
REAL(g_mutex_lock);
REAL(g_mutex_unlock);
REAL(g_cond_wait);
REAL(g_cond_wait_until);
REAL(g_async_queue_push);
REAL(g_async_queue_pop);
REAL(g_async_queue_try_pop);
REAL(g_thread_pool_new);
REAL(g_thread_pool_push);
REAL(g_atomic_ref_count_dec);
REAL(g_atomic_ref_count_compare);
REAL(g_atomic_rc_box_release_full);

void __wrap_g_mutex_lock(GMutex *mutex)
{
	__real_g_mutex_lock(mutex);
	__tsan_acquire(mutex);
}

void __wrap_g_mutex_unlock(GMutex *mutex)
{
	__tsan_release(mutex);
	__real_g_mutex_unlock(mutex);
}

void __wrap_g_cond_wait(GCond *cond, GMutex *mutex)
{
	__tsan_release(mutex);
	__real_g_cond_wait(cond, mutex);
	__tsan_acquire(mutex);
}

gboolean __wrap_g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end)
{
	__tsan_release(mutex);
	gboolean was_woken = __real_g_cond_wait_until(cond, mutex, end);
	__tsan_acquire(mutex);
	return was_woken;
}

/* Only the item is a point of order, not its queue, so that one item cannot hide another's race. */
static void *received(void *item)
{
	if (item)
		__tsan_acquire(item);
	return item;
}

void __wrap_g_async_queue_push(GAsyncQueue *queue, void *item)
{
	__tsan_release(item);
	__real_g_async_queue_push(queue, item);
}

void *__wrap_g_async_queue_pop(GAsyncQueue *queue)
{
	return received(__real_g_async_queue_pop(queue));
}

void *__wrap_g_async_queue_try_pop(GAsyncQueue *queue)
{
	return received(__real_g_async_queue_try_pop(queue));
}

typedef struct {
	GFunc function;
	void *context;
} Worker;

static void work(void *item, void *data)
{
	const Worker *worker = data;
	received(item);
	worker->function(item, worker->context);
}

GThreadPool *__wrap_g_thread_pool_new(GFunc function, void *context, int threads,
				      gboolean exclusive, GError **error)
{
	Worker *worker = g_memdup2(&(Worker){ function, context }, sizeof *worker);
	return __real_g_thread_pool_new(work, worker, threads, exclusive, error);
}

gboolean __wrap_g_thread_pool_push(GThreadPool *pool, void *item, GError **error)
{
	__tsan_release(item);
	return __real_g_thread_pool_push(pool, item, error);
}

gboolean __wrap_g_atomic_ref_count_dec(gatomicrefcount *count)
{
	__tsan_release(count);
	gboolean last = __real_g_atomic_ref_count_dec(count);
	if (last)
		__tsan_acquire(count);
	return last;
}

gboolean __wrap_g_atomic_ref_count_compare(gatomicrefcount *count, int value)
{
	gboolean equal = __real_g_atomic_ref_count_compare(count, value);
	__tsan_acquire(count);
	return equal;
}

static _Thread_local GDestroyNotify pending_clear;

static void clear_box(void *box)
{
	pending_clear(received(box));
}

void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear)
{
	__tsan_release(box);
	pending_clear = clear;
	__real_g_atomic_rc_box_release_full(box, clear_box);
}
