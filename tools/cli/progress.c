#include "tools/cli/progress.h"

#include "tools/cli/amount.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

Progress progress_start(const char *what)
{
	/* A job in the background must not draw over the prompt. */
	bool shown = what && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
		     g_strcmp0(getenv("TERM"), "dumb") != 0;
	return (Progress){
		.what = what,
		.start_time = g_get_monotonic_time(),
		.next_time = shown ? g_get_monotonic_time() + G_TIME_SPAN_SECOND : INT64_MAX,
	};
}

void progress_update(Progress *progress, uint64_t done, uint64_t total)
{
	int64_t now = g_get_monotonic_time();
	if (now < progress->next_time)
		return;
	if (total)
		fprintf(stderr, ERASE_LINE "%s: %.0f%%", progress->what, percent_of(done, total));
	else
		fprintf(stderr, ERASE_LINE "%s: %.0f s", progress->what,
			(double)(now - progress->start_time) / G_TIME_SPAN_SECOND);
	progress->next_time = now + 100 * G_TIME_SPAN_MILLISECOND;
	progress->drawn = true;
}

void progress_end(Progress *progress)
{
	if (progress->drawn)
		fputs(ERASE_LINE, stderr);
	progress->drawn = false;
}
