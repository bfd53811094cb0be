#include "tools/oprofile/old_session.h"

static const Command command = {
	.name = "operf",
	.usage = "[OPTION...] (COMMAND... | --pid PID | --system-wide)",
	.summary =
		"Runs tally record with OProfile's options, for opreport and opannotate to read.",
	.examples = "  operf -g ./program && opreport -l\n"
		    "  operf -e CPU_CLK_UNHALTED:500000 --pid 1234\n",
	.takes_operands = true,
	.runs_program = true,
};

typedef struct {
	char *directory, *pid;
	GStrv events, program;
	int per_thread, per_cpu, call_graph, system_wide, append;
} Options;

static void options_clear(Options *options)
{
	g_free(options->directory);
	g_free(options->pid);
	g_strfreev(options->events);
	g_strfreev(options->program);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool record(const Options *options, GError **error)
{
	if (!!*options->program + !!options->pid + options->system_wide != 1)
		return usage_fail(error, "give one of a command, --pid and --system-wide");
	const char *directory = options->directory ? options->directory : OPERF_DIRECTORY;
	if (!separation_save(directory,
			     (options->per_thread ? SEPARATE_THREADS : 0) |
				     (options->per_cpu ? SEPARATE_CPUS : 0),
			     error))
		return false;
	g_autoptr(GPtrArray) words = tally_words_new("record");
	tally_words_add(words, "-d");
	tally_words_add(words, "%s", directory);
	tally_words_add(words, "--call-graph=%s", options->call_graph ? "dwarf" : "none");
	for (char **event = options->events; event && *event; event++)
		tally_words_add(words, "--event=%s", *event);
	if (options->append)
		tally_words_add(words, "--append");
	if (options->system_wide)
		tally_words_add(words, "-a");
	if (options->pid)
		tally_words_add(words, "--pid=%s", options->pid);
	tally_words_add_program(words, options->program);
	return tally_exec(words, error);
}

int main(int argc, const char **argv)
{
	g_auto(Options) options = { 0 };
	const struct poptOption table[] = {
		{ "events", 'e', POPT_ARG_ARGV, &options.events, 0,
		  "what to sample (default: CPU time, 999 times a second)",
		  "NAME:COUNT[:MASK[:KERNEL[:USER]]],..." },
		{ "callgraph", 'g', POPT_ARG_NONE, &options.call_graph, 0, "record stacks", NULL },
		{ "pid", 'p', POPT_ARG_STRING, &options.pid, 0,
		  "sample this process until interrupted", "PID" },
		{ "system-wide", 's', POPT_ARG_NONE, &options.system_wide, 0,
		  "sample everything until interrupted", NULL },
		{ "session-dir", 'd', POPT_ARG_STRING, &options.directory, 0,
		  "where to keep the samples (default: ./" OPERF_DIRECTORY ")", "DIR" },
		{ "append", 'a', POPT_ARG_NONE, &options.append, 0, "add to the samples there",
		  NULL },
		{ "separate-thread", 't', POPT_ARG_NONE, &options.per_thread, 0,
		  "have opreport show a column for each thread", NULL },
		{ "separate-cpu", 'c', POPT_ARG_NONE, &options.per_cpu, 0, "or for each CPU",
		  NULL },
		IGNORED_OPTION("lazy-conversion", 'l', NULL),
		IGNORED_OPTION("vmlinux", 'k', "FILE"),
		IGNORED_OPTION("verbose", 'V', "LIST"),
		POPT_TABLEEND,
	};
	g_autoptr(GError) error = NULL;
	if (old_command_parse(&command, argc, argv, table, &options.program, &error))
		record(&options, &error);
	return command_finish(&command, error);
}
