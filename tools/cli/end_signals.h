/* The signals that end a long-running command, taken so that it can still finish its work. */
#pragma once

#include <stdbool.h>
#include <sys/signalfd.h>

/*
 * Blocks SIGINT, SIGTERM, SIGQUIT and, unless under nohup, SIGHUP, and gives a signalfd for them.
 * Writes to a closed pipe or past the file size limit then merely fail. Call it before any thread.
 */
int end_signals_take(void);
/* Undoes end_signals_take(), in a child between fork and exec. */
void end_signals_release(void);

/*
 * False for a signal from the terminal, such as Ctrl-C, which the child has received too and which
 * must not be passed on.
 */
bool end_signal_is_for_us(const struct signalfd_siginfo *info);
