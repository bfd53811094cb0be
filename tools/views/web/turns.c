#include "tools/views/web/turns.h"

#define WATCH_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

void turns_init(Turns *turns, unsigned count)
{
	g_mutex_init(&turns->lock);
	g_cond_init(&turns->returned);
	turns->free = count;
}

void turns_clear(Turns *turns)
{
	g_mutex_clear(&turns->lock);
	g_cond_clear(&turns->returned);
}

bool turns_take(Turns *turns, const Watcher *watcher, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turns->lock);
	while (watcher_update(watcher, 0, 0, error)) {
		if (turns->free) {
			turns->free--;
			return true;
		}
		g_cond_wait_until(&turns->returned, &turns->lock,
				  g_get_monotonic_time() + WATCH_INTERVAL);
	}
	return false;
}

void turns_return(Turns *turns)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turns->lock);
	turns->free++;
	g_cond_broadcast(&turns->returned);
}
