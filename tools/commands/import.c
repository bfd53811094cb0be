/* tally import: reads another profiler's data into a session. */
#include "tools/formats/import/import.h"
#include "tools/cli/amount.h"
#include "tools/cli/command.h"
#include "tools/formats/import/saved_kernel.h"

static const Command command = {
	.name = "tally import",
	.usage = "[OPTION...] PATH",
	.summary =
		"Reads a perf.data, an OProfile session directory or folded stacks into a session, on\n"
		"which every other command then works. A PATH of - is standard input.",
	.examples = "  tally import perf.data && tally report\n"
		    "  perf record -g -o - -- ./program | tally import - -d run1\n"
		    "  tally import oprofile_data -d old --kallsyms /proc/kallsyms\n"
		    "  tally import stacks.folded -d before --comm server\n",
	.takes_operands = true,
};

typedef struct {
	char *directory;
	DebugOptions typed;
	ImportOptions import;
	GStrv operands;
} Options;

static void options_clear(Options *options)
{
	g_free(options->directory);
	debug_options_clear(&options->typed);
	debug_options_clear(&options->import.debug);
	g_free(options->import.kallsyms);
	g_free(options->import.comm);
	g_strfreev(options->operands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse_options(int argc, const char **argv, Options *options, GError **error)
{
	ImportOptions *import = &options->import;
	const struct poptOption table[] = {
		{ "session-dir", 'd', POPT_ARG_STRING, &options->directory, 0,
		  "the session to write (default: ./" RECORD_DIRECTORY ")", "DIR" },
		{ "append", 0, POPT_ARG_NONE, &import->append, 0,
		  "add to the session, instead of moving its samples to DIR/" PREVIOUS_DIRECTORY,
		  NULL },
		{ "symbol-path", 0, POPT_ARG_ARGV, &options->typed.symbol_paths, 0,
		  "also look for binaries in this directory", "DIR" },
		{ "sysroot", 0, POPT_ARG_STRING, &options->typed.sysroot, 0,
		  "a copy of the recorded machine's files", "DIR" },
		{ "kallsyms", 0, POPT_ARG_STRING, &import->kallsyms, 0,
		  "the recorded kernel's /proc/kallsyms", "FILE" },
		{ "comm", 0, POPT_ARG_STRING, &import->comm, 0,
		  "the thread's name, for folded stacks that start with a function", "NAME" },
		POPT_TABLEEND,
	};
	if (!command_parse(&command, argc, argv, table, &options->operands, error))
		return false;
	if (g_strv_length(options->operands) != 1) {
		g_set_error(error, USAGE_ERROR, 0, "name one file or directory to import");
		return false;
	}
	return debug_options_copy(&options->typed, &import->debug, error) &&
	       (!import->kallsyms || saved_kernel_check(import->kallsyms, error));
}

static bool import(const Options *options, GError **error)
{
	const char *directory = options->directory ? options->directory : RECORD_DIRECTORY;
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	WriterTotals totals;
	if (!import_path(options->operands[0], directory, &options->import, &totals, notes, error))
		return false;
	command_note(&command, "%s samples are in %s", amount_count(totals.samples).text,
		     directory);
	for (size_t i = 0; i < notes->len; i++)
		command_note(&command, "%s", (char *)notes->pdata[i]);
	return true;
}

int main(int argc, const char **argv)
{
	g_auto(Options) options = { 0 };
	g_autoptr(GError) error = NULL;
	if (parse_options(argc, argv, &options, &error))
		import(&options, &error);
	return command_finish(&command, error);
}
