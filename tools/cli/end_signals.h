/* The signals that end a run of `record` or `stat`, taken so that its results can still be kept. */
#pragma once

#include <stdbool.h>
#include <sys/signalfd.h>

/*
 * Blocks SIGINT, SIGTERM, SIGQUIT and, unless under nohup, SIGHUP, and gives a signalfd for them.
 * Writes to a closed pipe or past the file size limit then merely fail. Call it before any thread.
 */
int end_signals_take(void);

/* False for what the terminal sends, which the command has had too. */
bool end_signal_is_for_us(const struct signalfd_siginfo *info);
