/* The command line that tallyd and tally start share. */
#pragma once

#include "daemon/settings.h"
#include "tools/cli/command.h"

typedef struct {
	SettingFlags *flags;
	char *config; /* absolute; NULL for the default */
} DaemonOptions;

void daemon_options_clear(DaemonOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DaemonOptions, daemon_options_clear)

/* `more` is a popt table of the command's own options. A bad flag is a usage error. */
bool daemon_options_parse(DaemonOptions *options, const Command *command, int argc,
			  const char **argv, const struct poptOption *more, GError **error);
