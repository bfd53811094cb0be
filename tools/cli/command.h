/* What all commands share: --help, --version, and how usage errors and failures are reported. */
#pragma once

#include <glib.h>
#include <popt.h>
#include <stdbool.h>

enum {
	EXIT_USAGE = 2
};

/* The domain of mistakes in the command line. They exit with EXIT_USAGE. */
#define USAGE_ERROR usage_error_quark()
GQuark usage_error_quark(void);

typedef struct {
	const char *name;     /* as typed: "tally report" */
	const char *usage;    /* what follows the name: "[OPTION...] [SYMBOL]" */
	const char *summary;  /* what it does, in a sentence or two */
	const char *examples; /* indented lines, each ending in a newline */
	bool takes_operands;
	bool runs_program; /* the first operand ends the options: the rest belong to the program */
} Command;

/*
 * Fills in the variables that `options` points to. The caller frees the strings that popt stores
 * there. `operands` may be NULL for a command that takes none. --help and --version exit here.
 */
bool command_parse(const Command *command, int argc, const char **argv,
		   const struct poptOption *options, GStrv *operands, GError **error);

/* Turns an error from parsing an option's value into a usage error. Always false.
 * `option` is put before the message, unless it is NULL. */
bool command_reject_option(GError **error, const char *option);

/* A message on stderr, after the command's name. Control characters but newline become escapes. */
void command_note(const Command *command, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints `error`, if any, checks that stdout took all the output, and gives the exit status. */
int command_finish(const Command *command, const GError *error);
