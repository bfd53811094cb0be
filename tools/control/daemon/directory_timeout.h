/* Ends a command that talks to the daemon, should the daemon's directory never answer. */
#pragma once

#include "libsample/control/deadline.h"
#include "tools/cli/command.h"

typedef struct {
	const Command *command;
	const char *directory;
	unsigned seconds;
} DirectoryTimeout;

/* `timeout` must outlive the deadline. */
Deadline *directory_timeout_start(const DirectoryTimeout *timeout);
