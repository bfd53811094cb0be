#include "tools/views/web/semaphore.h"

#define WATCH_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

void semaphore_init(Semaphore *semaphore, unsigned count)
{
	g_mutex_init(&semaphore->lock);
	g_cond_init(&semaphore->returned);
	semaphore->free = count;
}

void semaphore_clear(Semaphore *semaphore)
{
	g_mutex_clear(&semaphore->lock);
	g_cond_clear(&semaphore->returned);
}

bool semaphore_acquire(Semaphore *semaphore, const ProgressCallback *on_progress, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&semaphore->lock);
	while (progress_callback_call(on_progress, 0, 0, error)) {
		if (semaphore->free) {
			semaphore->free--;
			return true;
		}
		g_cond_wait_until(&semaphore->returned, &semaphore->lock,
				  g_get_monotonic_time() + WATCH_INTERVAL);
	}
	return false;
}

void semaphore_release(Semaphore *semaphore)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&semaphore->lock);
	semaphore->free++;
	g_cond_broadcast(&semaphore->returned);
}
