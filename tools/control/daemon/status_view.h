/* What `tally status` shows. */
#pragma once

#include "daemon/service/status.h"

#include <stdio.h>
#include <sys/types.h>

typedef struct {
	const char *directory;
	const Status *daemon; /* NULL when none is running */
	pid_t pid;
	uint64_t disk_used;
	TimeRange held; /* { 0, 0 } when there are no samples */
} StatusView;

void status_print_text(const StatusView *view, FILE *out);
void status_print_json(const StatusView *view, FILE *out);
