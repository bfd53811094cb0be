#include "tools/control/daemon/daemon_options.h"

#include "daemon/service/config.h"

void daemon_options_clear(DaemonOptions *options)
{
	g_clear_pointer(&options->flags, setting_flags_free);
	g_clear_pointer(&options->config, g_free);
}

bool daemon_options_parse(DaemonOptions *options, const Command *command, int argc,
			  const char **argv, const struct poptOption *more, GError **error)
{
	g_autofree char *config = NULL;
	options->flags = setting_flags_new(FOR_DAEMON);
	const struct poptOption table[] = {
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, setting_flags_table(options->flags), 0, NULL,
		  NULL },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)more, 0, NULL, NULL },
		{ "config", 0, POPT_ARG_STRING, &config, 0,
		  "read settings from this file (" DEFAULT_CONFIG ")", "FILE" },
		POPT_TABLEEND,
	};
	if (!command_parse(command, argc, argv, table, NULL, error))
		return false;
	options->config = config ? g_canonicalize_filename(config, NULL) : NULL;

	g_autoptr(Settings) trial = settings_new(FOR_DAEMON);
	return setting_flags_apply(options->flags, trial, error) ||
	       command_reject_option(error, NULL);
}
