/* Collects until the command or processes exit, the time is up, or a signal comes. */
#pragma once

#include "daemon/record/recorder.h"
#include "libevents/launch.h"

typedef struct {
	int signals;		 /* from end_signals_take() */
	TallyLaunch *launch;	 /* NULL when there is no command */
	int signal;		 /* the last that came; 0 if none has */
	unsigned signals_for_us; /* how many were not from the terminal; the first is passed on */
} Watch;

typedef enum {
	WATCH_EXITED,
	WATCH_TIME_UP,
	WATCH_INTERRUPTED, /* with a command, only by a second signal meant for us */
} WatchEnd;

/*
 * Without a command, the run ends when all of `pids`, if any, have exited. `recorder` may be NULL,
 * to go on waiting for a command that is no longer sampled.
 */
WatchEnd watch_until_over(Watch *watch, Recorder *recorder, const GArray *pids, uint64_t deadline);
