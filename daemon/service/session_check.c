#include "daemon/service/session_check.h"

#include "daemon/collect/clock.h"
#include "libsample/control/control.h"
#include "libsample/store/error.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct SessionCheck {
	int failed; /* an eventfd */
	const Session *session;
	ino_t socket;
	_Atomic uint64_t asked_at; /* 0 unless a check is under way */
	_Atomic CheckResult result;
};

SessionCheck *session_check_new(GError **error)
{
	int failed = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (failed < 0) {
		store_fail(error, "create", "an eventfd");
		return NULL;
	}
	SessionCheck *check = g_new0(SessionCheck, 1);
	check->failed = failed;
	return check;
}

void session_check_free(SessionCheck *check)
{
	close(check->failed);
	g_free(check);
}

void session_check_watch(SessionCheck *check, const Session *session)
{
	check->session = session;
	check->socket = control_socket_inode(session);
}

static void look(Writer *writer G_GNUC_UNUSED, void *data)
{
	SessionCheck *check = *(SessionCheck **)data;
	CheckResult result = ALL_IN_PLACE;
	if (!session_is_in_place(check->session))
		result = SESSION_GONE;
	else if (control_socket_inode(check->session) != check->socket)
		result = SOCKET_GONE;
	check->result = result;
	check->asked_at = 0;
	if (result != ALL_IN_PLACE)
		eventfd_write(check->failed, 1);
}

void session_check_start(SessionCheck *check, WriterQueue *writer_queue)
{
	if (check->asked_at || check->result != ALL_IN_PLACE)
		return;
	check->asked_at = clock_now();
	writer_queue_call(writer_queue, look, &check, sizeof(SessionCheck *));
	writer_queue_send(writer_queue);
}

int session_check_fd(const SessionCheck *check)
{
	return check->failed;
}

CheckResult session_check_take_result(SessionCheck *check)
{
	eventfd_read(check->failed, &(eventfd_t){ 0 });
	return atomic_exchange(&check->result, ALL_IN_PLACE);
}

uint64_t session_check_delay(const SessionCheck *check)
{
	uint64_t asked_at = check->asked_at;
	return asked_at ? clock_now() - asked_at : 0;
}
