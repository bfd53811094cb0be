/*
 * Asks the daemon that writes a session, through the socket in its directory. A request is one
 * packet that holds a word. The reply is one packet: "ok" or "error", a newline, and a text.
 */
#pragma once

#include "libsample/store/session.h"

#include <sys/types.h>

#define CONTROL_STATUS "status" /* replies with a key file */
#define CONTROL_FLUSH "flush"	/* replies once all samples so far can be read */
#define CONTROL_SYNC "sync"	/* replies once they would also survive a power cut */
#define CONTROL_STOP "stop"

enum {
	CONTROL_MAX_REPLY = 32768
};

/*
 * The reply's text. STORE_ERROR_NO_DAEMON means just that: one that cannot be reached for want of
 * permission gives G_FILE_ERROR_ACCES, with the fix. `daemon` may be NULL.
 */
char *control_ask(const char *directory, const char *request, int timeout_ms, pid_t *daemon,
		  GError **error);

/* Without troubling it. False too when we may not ask. */
bool control_is_running(const char *directory);

/*
 * For readers, so that they see "just now". It waits two seconds at most, and succeeds at once when
 * there is no daemon. A failure is worth a warning and no more.
 */
bool control_flush(const char *directory, GError **error);

/*
 * For the daemon: a listening socket that does not block, which those who may read the session can
 * reach. Closing the session removes it. -1 on failure. It changes the umask for a moment.
 */
int control_listen(Session *session, GError **error);
/* Of whatever now has the socket's name, or 0. */
ino_t control_socket_inode(const Session *session);
