/* The -d of the commands that talk to a daemon. */
#pragma once

#include <popt.h>

#include "libsample/store/session.h"

/* A row of a popt table. */
#define DIRECTORY_OPTION(directory)                                          \
	{                                                                    \
		"session-dir", 'd', POPT_ARG_STRING, (directory), 0,         \
			"the daemon's session (" DAEMON_DIRECTORY ")", "DIR" \
	}
