/* `tally record` as a call: runs of a command, or a watch over what already runs. */
#pragma once

#include "daemon/settings.h"
#include "tools/cli/command.h"

typedef struct {
	const Command *command; /* messages are printed under its name */
	const Settings *settings;
	char *const *argv; /* empty when there is no program to run */
	const char *user;  /* to run the program as; may be NULL */
	const char *name;  /* to store for the program; NULL to take it from `argv` */
	const int *stdio;  /* the program's stdin, stdout and stderr; NULL for ours */
	unsigned repeat;   /* how many runs; 0 means 1 */
	bool best_effort;  /* run the program even if it cannot be sampled */
	bool quiet;	   /* no summary */
	const char *next;  /* the command to suggest; NULL for `tally report` */
} Recording;

/*
 * Prints any error itself, and returns the exit status. The signals of end_signals.h stay blocked.
 */
int recording_run(const Recording *recording);
