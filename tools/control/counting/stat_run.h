/* Counting for as long as the command, the processes or the user's patience last. */
#pragma once

#include "tools/control/counting/stat_options.h"

/*
 * Does all the runs and prints their counts. `status` is what to exit with, on failure too. It
 * takes over the signals of end_signals.h for good.
 */
bool stat_run(const StatOptions *options, const Command *command, int *status, GError **error);
