#include "daemon/service/flusher.h"

#include "daemon/service/server.h"
#include "libsample/store/error.h"

#include <sys/eventfd.h>
#include <unistd.h>

enum {
	MAX_WAITING = 256
};

struct Flusher {
	int done; /* an eventfd */
	GQueue waiting;
	bool waiting_for_sync;
	GQueue served;	 /* the clients that the running flush will answer */
	GError *outcome; /* of the running flush: set on the writer's thread before `done` */
};

Flusher *flusher_new(GError **error)
{
	int done = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (done < 0) {
		store_fail(error, "create", "an eventfd");
		return NULL;
	}
	Flusher *flusher = g_new(Flusher, 1);
	*flusher = (Flusher){ .done = done };
	return flusher;
}

static void answer(GQueue *clients, const GError *outcome)
{
	while (clients->length)
		server_reply(GPOINTER_TO_INT(g_queue_pop_head(clients)), "", outcome);
}

void flusher_finish(Flusher *flusher, const GError *outcome)
{
	answer(&flusher->served, flusher->outcome ?: outcome);
	answer(&flusher->waiting, outcome);
	g_clear_error(&flusher->outcome);
	close(flusher->done);
	g_free(flusher);
}

int flusher_fd(const Flusher *flusher)
{
	return flusher->done;
}

void flusher_add(Flusher *flusher, int client, bool sync)
{
	if (flusher->waiting.length == MAX_WAITING)
		close(GPOINTER_TO_INT(g_queue_pop_head(&flusher->waiting)));
	g_queue_push_tail(&flusher->waiting, GINT_TO_POINTER(client));
	flusher->waiting_for_sync |= sync;
}

static void note_done(void *context, const GError *error)
{
	Flusher *flusher = context;
	g_atomic_pointer_set(&flusher->outcome, error ? g_error_copy(error) : NULL);
	eventfd_write(flusher->done, 1);
}

void flusher_advance(Flusher *flusher, Recorder *recorder)
{
	if (flusher->served.length && eventfd_read(flusher->done, &(eventfd_t){ 0 }) == 0) {
		g_autoptr(GError) outcome = g_atomic_pointer_get(&flusher->outcome);
		flusher->outcome = NULL;
		answer(&flusher->served, outcome);
	}
	if (flusher->served.length || !flusher->waiting.length)
		return;
	flusher->served = flusher->waiting;
	g_queue_init(&flusher->waiting);
	recorder_flush(recorder, flusher->waiting_for_sync, note_done, flusher);
	flusher->waiting_for_sync = false;
}
