/* What OProfile's commands share: their way of asking for help, and running tally for the work. */
#pragma once

#include "tools/cli/command.h"

/* An option that is accepted and changes nothing. `value` names its argument, or is NULL. */
#define IGNORED_OPTION(name, letter, value)                                       \
	{                                                                         \
		name, letter, (value) ? POPT_ARG_STRING : POPT_ARG_NONE, NULL, 0, \
			"accepted, and changes nothing", value                    \
	}

/* As command_parse(), with -v, -? and --usage too. */
bool old_command_parse(const Command *command, int argc, const char **argv,
		       const struct poptOption *options, GStrv *operands, GError **error);

/* These two set a usage error, and are always false. */
bool usage_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool refuse_option(GError **error, const char *option, const char *instead);

/* The words of a command line, starting with the tally that lies beside this program. */
GPtrArray *tally_words_new(const char *subcommand);
void tally_words_add(GPtrArray *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Ends the options, and adds a program to run with its arguments, if there is one. */
void tally_words_add_program(GPtrArray *words, GStrv program);

/* Execs the command line in `words`. Returns only on failure. */
bool tally_exec(GPtrArray *words, GError **error);
/* Runs the command line in `words`, and waits. That command prints its own errors. */
bool tally_run(GPtrArray *words, GError **error);
