/* A command that is held just before its exec, so that counters can be opened on it first. */
#pragma once

#include "libevents/error.h"

#include <sys/resource.h>

typedef struct TallyLaunch TallyLaunch;

typedef struct {
	size_t size;
	char *const *argv; /* looked up in PATH; it outlives the launch */
	const char *user;  /* a name or a number: run with their ids, groups, HOME, USER, LOGNAME */
	/* NULL, or its stdin, stdout and stderr, each above 2. The array outlives the launch. */
	const int *stdio;
} TallyLaunchOptions;

/* The statuses that a shell, or env(1), gives for a command that did not start. */
enum {
	TALLY_EXIT_FAILED = 125,
	TALLY_EXIT_NOT_RUNNABLE = 126,
	TALLY_EXIT_NOT_FOUND = 127,
};

/*
 * Notes the signal mask, the ignored signals and the limit on open files. The command gets those,
 * whatever the caller does to its own afterwards. Nothing is started yet.
 */
TALLY_API TallyLaunch *tally_launch_new(const TallyLaunchOptions *options, TallyError *error);
/* A command that is still held is ended without running. One that was released is left running. */
TALLY_API void tally_launch_free(TallyLaunch *launch);

/*
 * Forks the child, which waits for tally_launch_release(). It may be called again after
 * tally_launch_wait(). If the calling process ignores SIGCHLD, this restores the default.
 */
TALLY_API bool tally_launch_hold(TallyLaunch *launch, TallyError *error);
TALLY_API pid_t tally_launch_pid(const TallyLaunch *launch);
/* A pidfd, which polls as readable once the command has exited. */
TALLY_API int tally_launch_fd(const TallyLaunch *launch);

/* Returns once the exec is done. If it failed, tally_launch_wait() gives one of TALLY_EXIT_*. */
TALLY_API bool tally_launch_release(TallyLaunch *launch, TallyError *error);

/* Waits for the exit, and gives its status, or 128+N after signal N. `usage` may be NULL. */
TALLY_API int tally_launch_wait(TallyLaunch *launch, struct rusage *usage);
