/* Runs `tally stat`: counts until the command or processes exit, time is up or a signal comes. */
#pragma once

#include "tools/control/counting/stat_options.h"

/*
 * Does all the runs and prints their counts. `status` is what to exit with, on failure too. It
 * takes over the signals of end_signals.h for good.
 */
bool stat_run(const StatOptions *options, const Command *command, int *status, GError **error);
