#include "tools/cli/command.h"

#include "libevents/parse/nearest.h"
#include "tools/cli/printable.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

G_DEFINE_QUARK(tally_usage_error, usage_error)

static void print_help(const Command *command, poptContext context)
{
	g_autofree char *usage =
		g_strdup_printf("%s %s\n\n%s\n", command->name, command->usage, command->summary);
	poptSetOtherOptionHelp(context, usage);
	poptPrintHelp(context, stdout, 0);
	printf("\nExamples:\n%s", command->examples);
}

/* Offers the long name of each option, in included tables too. */
static void offer_options(Nearest *nearest, const struct poptOption *option)
{
	for (; option->longName || option->shortName || option->arg; option++)
		if ((option->argInfo & POPT_ARG_MASK) == POPT_ARG_INCLUDE_TABLE)
			offer_options(nearest, option->arg);
		else if (option->longName && !(option->argInfo & POPT_ARGFLAG_DOC_HIDDEN))
			nearest_offer(nearest, option->longName);
}

static void reject_word(poptContext context, int status, const struct poptOption *table,
			GError **error)
{
	const char *word = poptBadOption(context, POPT_BADOPTION_NOALIAS);
	const char *start = word + strspn(word, "-");
	g_autofree char *name = g_strndup(start, strcspn(start, "="));
	Nearest nearest = { .typed = name };
	if (status == POPT_ERROR_BADOPT && g_str_has_prefix(word, "--"))
		offer_options(&nearest, table);
	g_autofree char *hint =
		nearest.count ? g_strdup_printf("\nDid you mean --%s?", nearest.best[0].name)
			      : NULL;
	g_set_error(error, USAGE_ERROR, 0, "%s: %s%s", word, poptStrerror(status), hint ?: "");
}

static void reject_operand(const char *word, const struct poptOption *table, GError **error)
{
	Nearest option = { .typed = "session-dir" };
	offer_options(&option, table);
	bool may_be_session = option.count && option.best[0].distance == 0 &&
			      g_file_test(word, G_FILE_TEST_EXISTS);
	g_set_error(error, USAGE_ERROR, 0, "unexpected argument '%s'%s", word,
		    may_be_session ? "\nA session or an archive is named with -d." : "");
}

bool command_parse(const Command *command, int argc, const char **argv,
		   const struct poptOption *options, GStrv *operands, GError **error)
{
	/* Only the character set: numbers are written the same way everywhere. */
	setlocale(LC_CTYPE, "");

	int help = 0;
	int version = 0;
	const struct poptOption table[] = {
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)options, 0, NULL, NULL },
		{ "help", 'h', POPT_ARG_NONE, &help, 0, "show this help", NULL },
		{ "version", 0, POPT_ARG_NONE, &version, 0, "show the version", NULL },
		POPT_TABLEEND,
	};
	/* Without argv[0], popt leaves the whole usage line to us. */
	unsigned flags = POPT_CONTEXT_KEEP_FIRST;
	if (command->runs_program)
		flags |= POPT_CONTEXT_POSIXMEHARDER;
	poptContext context = poptGetContext(NULL, argc - 1, argv + 1, table, flags);

	int status = poptGetNextOpt(context);
	if (help || version) {
		if (help)
			print_help(command, context);
		else
			printf("%s %s\n", command->name, PACKAGE_VERSION);
		exit(command_finish(command, NULL));
	}

	const char **rest = poptGetArgs(context);
	bool parsed = false;
	if (status < -1)
		reject_word(context, status, table, error);
	else if (rest && !command->takes_operands)
		reject_operand(rest[0], table, error);
	else
		parsed = true;
	if (parsed && operands)
		*operands = rest ? g_strdupv((char **)rest) : g_new0(char *, 1);
	poptFreeContext(context);
	return parsed;
}

bool command_reject_option(GError **error, const char *option)
{
	if (error && *error) {
		(*error)->domain = USAGE_ERROR;
		if (option)
			g_prefix_error(error, "%s: ", option);
	}
	return false;
}

void command_note(const Command *command, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
	fprintf(stderr, "%s: ", command->name);
	for (char **line = lines; *line; line++) {
		g_autofree char *text = text_as_printable(*line);
		fprintf(stderr, "%s\n", text);
	}
}

int command_finish(const Command *command, const GError *error)
{
	if (error) {
		command_note(command, "%s", error->message);
		if (error->domain != USAGE_ERROR)
			return EXIT_FAILURE;
		fprintf(stderr, "Try '%s --help'.\n", command->name);
		return EXIT_USAGE;
	}
	if (fflush(stdout) != 0 || ferror(stdout)) {
		command_note(command, "cannot write the output: %s", g_strerror(errno));
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
