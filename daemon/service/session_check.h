/*
 * Checks that the daemon's directory, lock and socket are still in place. It looks from the
 * writer's thread, since a disk can hang, and so it also knows when that thread is stuck.
 */
#pragma once

#include "daemon/collect/writer_queue.h"

typedef struct SessionCheck SessionCheck;

typedef enum {
	ALL_IN_PLACE,
	SOCKET_GONE,
	SESSION_GONE, /* its directory or its lock */
} CheckResult;

SessionCheck *session_check_new(GError **error);
/* Only once the writer's thread has ended. */
void session_check_free(SessionCheck *check);

/* Sets the session and socket that later checks expect. Do not call it during a check. */
void session_check_watch(SessionCheck *check, const Session *session);
/* Starts a check, unless the result of the last has yet to be taken. */
void session_check_start(SessionCheck *check, WriterQueue *writer_queue);

/* Polls as readable when something is missing. */
int session_check_fd(const SessionCheck *check);
CheckResult session_check_take_result(SessionCheck *check);

/* For how long a check has been waiting for the writer, in ns. */
uint64_t session_check_delay(const SessionCheck *check);
