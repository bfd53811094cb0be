/*
 * The session that the daemon writes to, with its socket, its current run and the thread that makes
 * its summaries. If the directory or the socket is removed, it is made again. No step that ends a
 * run waits long for the disk.
 */
#pragma once

#include "daemon/record/recorder.h"
#include "daemon/service/server.h"
#include "daemon/service/session_check.h"
#include "libsample/store/history/compactor.h"

/* A writer that is this far behind, in ns, is stuck. */
#define STUCK_DELAY UINT64_C(2000000000)

typedef struct {
	void (*tell)(const char *message);
	void (*give_up)(const char *message); /* ends the process; called on a thread of its own */

	char *directory; /* absolute */
	Session *session;
	Server *server;
	SessionCheck *check;
	Recorder *recorder;
	Compactor *compactor; /* NULL before the first run in this session */
	int stop_client;      /* the client that asked the daemon to stop, or -1 */

	uint64_t opened;
	WriterTotals earlier; /* of the runs that have ended */
	uint64_t earlier_bpf_time;
	GapList gaps;
	GPtrArray *repairs; /* sentences, none twice */
} LiveSession;

/*
 * Set `tell`, `give_up` and `stop_client` first, and call live_session_close() even if it fails. It
 * starts no thread.
 */
bool live_session_open(LiveSession *live, const char *directory, GError **error);
/* After the last run. The client that asked to stop is told `outcome`, which may be NULL. */
void live_session_close(LiveSession *live, const GError *outcome);

/* Opens a recorder for live_session_begin_run(). `settings` must outlive the recorder. */
Recorder *live_session_open_recorder(LiveSession *live, const Settings *settings, GError **error);
/* Owns `recorder` from now on. */
bool live_session_begin_run(LiveSession *live, Recorder *recorder, const Settings *settings,
			    GError **error);
bool live_session_end_run(LiveSession *live, GError **error);

/* Call it when `check` polls as readable. False if the daemon cannot go on. */
bool live_session_repair(LiveSession *live, const Settings *settings, GError **error);

/* The totals of all runs, as of the last flush. `failure` is as for recorder_totals(). */
WriterTotals live_session_totals(const LiveSession *live, char **failure);
