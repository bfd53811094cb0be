/* `tally record` as a call: runs of a command, or a watch over what already runs. */
#pragma once

#include "daemon/settings.h"
#include "tools/cli/command.h"

typedef struct {
	const Command *command; /* in whose name it speaks */
	const Settings *settings;
	char *const *argv; /* empty when there is no program to run */
	const char *user;  /* to run it as; may be NULL */
	const char *name;  /* to store for it; NULL to take that from `argv` */
	const int *stdio;  /* its first three descriptors; NULL for ours */
	unsigned repeat;   /* 0 is as 1 */
	bool best_effort;  /* run it even if it cannot be sampled */
	bool quiet;	   /* no summary */
	const char *next;  /* the command to suggest; NULL for `tally report` */
} Recording;

/* Tells of any failure itself, and gives the exit status. It leaves the ending signals blocked. */
int recording_run(const Recording *recording);
