/* The signals that end a long-running command, taken so that it can still finish its work. */
#pragma once

#include <stdbool.h>
#include <sys/signalfd.h>

/*
 * Blocks SIGINT, SIGTERM, SIGQUIT and, unless under nohup, SIGHUP, and gives a signalfd for them.
 * Writes to a closed pipe or past the file size limit then merely fail. Call it before any thread.
 */
int end_signals_take(void);
/* Undoes that, for a child between fork and exec. */
void end_signals_release(void);

/* False for what the terminal sends, which the command has had too. */
bool end_signal_is_for_us(const struct signalfd_siginfo *info);
