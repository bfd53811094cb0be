/* After a recording: keeps copies of the user's own binaries that it sampled. */
#pragma once

#include "tools/cli/command.h"

#include <stdint.h>

/*
 * Looks only at the sample files that reach past `since`, in ns since the epoch. A failure is
 * printed, and otherwise ignored.
 */
void sampled_builds_keep(const Command *command, const char *directory, int64_t since);
