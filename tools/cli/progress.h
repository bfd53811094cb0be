/* A line on stderr that shows how far work has come, once it has taken a second on a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	const char *what;
	int64_t start_time; /* in microseconds, from g_get_monotonic_time() */
	int64_t next_time;  /* when the line may next be drawn */
	bool drawn;
} Progress;

/* `what` labels the line, as in "Reading samples". With NULL, nothing is ever shown. */
Progress progress_start(const char *what);
/*
 * With a `total` of 0 it shows the time taken. It reads the clock, so call it for batches of work
 * rather than for each sample.
 */
void progress_update(Progress *progress, uint64_t done, uint64_t total);
void progress_end(Progress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_end)
