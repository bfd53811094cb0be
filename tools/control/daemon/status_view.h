/* What `tally status` shows. */
#pragma once

#include "daemon/service/status.h"
#include "libsample/store/history/reach.h"

#include <stdio.h>
#include <sys/types.h>

typedef struct {
	const char *directory;
	const Status *daemon; /* NULL when none is running */
	pid_t pid;
	Reach reach;
} StatusView;

/*
 * Whether to read the session's directory. False while the daemon is stuck writing there, since
 * reading may hang too.
 */
bool status_reads_store(const StatusView *view);

void status_print_text(const StatusView *view, FILE *out);
void status_print_json(const StatusView *view, FILE *out);
