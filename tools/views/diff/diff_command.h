/* All of `tally diff` and `tally fleet diff` but their help. */
#pragma once

#include "tools/cli/command.h"
#include "tools/select/options.h"

/* Gives the exit status. */
int diff_command_run(const Command *command, SourceKinds kinds, int argc, const char **argv);
