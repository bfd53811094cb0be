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
 * Sends a request and returns the reply's text, to be freed. STORE_ERROR_NO_DAEMON means that none
 * is running; one that we have no permission to reach gives G_FILE_ERROR_ACCES, with the fix.
 * `daemon` receives the daemon's pid, and may be NULL.
 */
char *control_ask(const char *directory, const char *request, int timeout_ms, pid_t *daemon,
		  GError **error);

/* Only connects, and sends no request. Also false when we have no permission to connect. */
bool control_is_running(const char *directory);

/*
 * Asks the daemon to flush, so that a reader sees the latest samples. It waits two seconds at most,
 * and succeeds at once when there is no daemon. A failure is worth a warning and no more.
 */
bool control_flush(const char *directory, GError **error);

/*
 * For the daemon: a listening socket that does not block, which those who may read the session can
 * reach. Closing the session removes it. -1 on failure. It changes the umask for a moment.
 */
int control_listen(Session *session, GError **error);
/* The inode of whichever file now has the socket's name, or 0 if there is none. */
ino_t control_socket_inode(const Session *session);
