/* Collects until a run is over: its command or processes exit, its time is up, or a signal comes.
 */
#pragma once

#include "daemon/record/recorder.h"
#include "libevents/launch.h"

typedef struct {
	int signals;		 /* from end_signals_take() */
	TallyLaunch *launch;	 /* NULL when there is no command */
	int signal;		 /* the last that came; 0 if none has */
	unsigned signals_for_us; /* sent to us, not by the terminal; the first is passed on */
} Watch;

typedef enum {
	WATCH_EXITED,
	WATCH_TIME_UP,
	WATCH_INTERRUPTED, /* with a command, only by a second signal meant for us */
} WatchEnd;

/*
 * `pids` are the processes whose end is the run's, besides the command. `recorder` may be NULL, to
 * go on waiting for a command that is no longer sampled.
 */
WatchEnd watch_until_over(Watch *watch, Recorder *recorder, const GArray *pids, uint64_t deadline);
