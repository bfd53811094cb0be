/* A line on stderr that shows how far work has come, once it has taken a second on a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	const char *what;
	int64_t start_time; /* as g_get_monotonic_time() gives it */
	int64_t next_time;  /* of drawing */
	bool drawn;
} Progress;

/* g_auto(Progress) progress = progress_start("Reading samples"); NULL shows nothing. */
Progress progress_start(const char *what);
/*
 * With a `total` of 0 it shows the time taken. It reads the clock, so call it for batches of work
 * rather than for each sample.
 */
void progress_update(Progress *progress, uint64_t done, uint64_t total);
void progress_end(Progress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_end)
