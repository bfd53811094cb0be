#include "tools/oprofile/old_command.h"

#include <errno.h>
#include <unistd.h>

bool old_command_parse(const Command *command, int argc, const char **argv,
		       const struct poptOption *options, GStrv *operands, GError **error)
{
	int help = 0, version = 0;
	const struct poptOption table[] = {
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)options, 0, NULL, NULL },
		{ "usage", '?', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &help, 0, NULL, NULL },
		{ NULL, 'u', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &help, 0, NULL, NULL },
		{ NULL, 'v', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &version, 0, NULL, NULL },
		POPT_TABLEEND,
	};
	if (!command_parse(command, argc, argv, table, operands, error))
		return false;
	const char *asked[] = { argv[0], help ? "--help" : "--version", NULL };
	return !(help || version) || command_parse(command, 2, asked, table, NULL, error);
}

bool usage_fail(GError **error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(USAGE_ERROR, 0, format, arguments));
	va_end(arguments);
	return false;
}

bool refuse_option(GError **error, const char *option, const char *instead)
{
	return usage_fail(error, "%s is not offered: %s", option, instead);
}

GPtrArray *tally_words_new(const char *subcommand)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *directory = self ? g_path_get_dirname(self) : g_strdup(BINDIR);
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	tally_words_add(words, "%s/tally", directory);
	tally_words_add(words, "%s", subcommand);
	return words;
}

void tally_words_add(GPtrArray *words, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_ptr_array_add(words, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

void tally_words_add_program(GPtrArray *words, GStrv program)
{
	if (*program)
		tally_words_add(words, "--");
	for (; *program; program++)
		tally_words_add(words, "%s", *program);
}

bool tally_exec(GPtrArray *words, GError **error)
{
	g_ptr_array_add(words, NULL);
	execv(words->pdata[0], (char **)words->pdata);
	g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "cannot run %s: %s",
		    (char *)words->pdata[0], g_strerror(errno));
	return false;
}

bool tally_run(GPtrArray *words, GError **error)
{
	g_ptr_array_add(words, NULL);
	int status;
	if (!g_spawn_sync(NULL, (char **)words->pdata, NULL, 0, NULL, NULL, NULL, NULL, &status,
			  error))
		return false;
	if (status != 0)
		g_set_error(error, G_SPAWN_EXIT_ERROR, status, "tally %s failed",
			    (char *)words->pdata[1]);
	return status == 0;
}
