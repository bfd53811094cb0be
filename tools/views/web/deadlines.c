#include "tools/views/web/deadlines.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

struct ConnectionDeadline {
	int socket;
	gint64 time; /* as g_get_monotonic_time() gives it */
};

struct Deadlines {
	GMutex lock;
	GPtrArray *all;
};

static void deadline_free(void *data)
{
	ConnectionDeadline *deadline = data;
	close(deadline->socket);
	g_free(deadline);
}

Deadlines *deadlines_new(void)
{
	Deadlines *deadlines = g_new0(Deadlines, 1);
	g_mutex_init(&deadlines->lock);
	deadlines->all = g_ptr_array_new_with_free_func(deadline_free);
	return deadlines;
}

void deadlines_free(Deadlines *deadlines)
{
	g_ptr_array_unref(deadlines->all);
	g_mutex_clear(&deadlines->lock);
	g_free(deadlines);
}

static gint64 time_in(int seconds)
{
	return seconds ? g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND : G_MAXINT64;
}

ConnectionDeadline *deadlines_add(Deadlines *deadlines, int socket, int seconds)
{
	int own = fcntl(socket, F_DUPFD_CLOEXEC, 0);
	if (own < 0) {
		shutdown(socket, SHUT_RDWR);
		return NULL;
	}
	ConnectionDeadline *deadline = g_new(ConnectionDeadline, 1);
	*deadline = (ConnectionDeadline){ own, time_in(seconds) };
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&deadlines->lock);
	g_ptr_array_add(deadlines->all, deadline);
	return deadline;
}

void deadlines_move(Deadlines *deadlines, ConnectionDeadline *deadline, int seconds)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&deadlines->lock);
	deadline->time = time_in(seconds);
}

void deadlines_remove(Deadlines *deadlines, ConnectionDeadline *deadline)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&deadlines->lock);
	g_ptr_array_remove_fast(deadlines->all, deadline);
}

void deadlines_enforce(Deadlines *deadlines)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&deadlines->lock);
	for (guint i = 0; i < deadlines->all->len; i++) {
		const ConnectionDeadline *deadline = deadlines->all->pdata[i];
		if (deadline->time <= g_get_monotonic_time())
			shutdown(deadline->socket, SHUT_RDWR);
	}
}
