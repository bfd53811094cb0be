#include "libsample/control/deadline.h"

#include <glib.h>

struct Deadline {
	unsigned seconds;
	void (*expire)(void *data);
	void *data;
	GAsyncQueue *cancellation;
	GThread *thread;
};

static void *await_cancellation(void *data)
{
	const Deadline *deadline = data;
	if (!g_async_queue_timeout_pop(deadline->cancellation,
				       (guint64)deadline->seconds * G_USEC_PER_SEC))
		deadline->expire(deadline->data);
	return NULL;
}

Deadline *deadline_start(unsigned seconds, void (*expire)(void *data), void *data)
{
	Deadline *deadline = g_new(Deadline, 1);
	*deadline = (Deadline){ seconds, expire, data, g_async_queue_new(), NULL };
	deadline->thread = g_thread_new("tally-deadline", await_cancellation, deadline);
	return deadline;
}

void deadline_cancel(Deadline *deadline)
{
	g_async_queue_push(deadline->cancellation, deadline);
	g_thread_join(deadline->thread);
	g_async_queue_unref(deadline->cancellation);
	g_free(deadline);
}
