#include "tools/control/counting/stat_run.h"
#include "tools/control/counting/trial.h"
#include "tools/oprofile/count_layout.h"
#include "tools/oprofile/old_command.h"
#include "tools/oprofile/profile_spec.h"

#include <inttypes.h>

#define CYCLES "CPU_CLK_UNHALTED"
#define TIMER "cpu-clock"

static const Command command = {
	.name = "ocount",
	.usage = "[OPTION...] (COMMAND... | -p PIDS | -r TIDS | -C CPUS | -s)",
	.summary = "Counts events as tally stat does, with OProfile's options and layout.",
	.examples = "  ocount -e CPU_CLK_UNHALTED,page-faults ./program\n"
		    "  ocount --process-list 1234 --brief-format --time-interval 1000:10\n",
	.takes_operands = true,
	.runs_program = true,
};

typedef struct {
	char *pids, *tids, *cpus, *output, *interval;
	GStrv events, program;
	int system_wide, per_thread, per_cpu, brief;
} Options;

static void options_clear(Options *options)
{
	char *strings[] = { options->pids, options->tids, options->cpus, options->output,
			    options->interval };
	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
		g_free(strings[i]);
	g_strfreev(options->events);
	g_strfreev(options->program);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool needs_timer(const char *name)
{
	g_autofree char *upper = g_ascii_strup(name, -1);
	TallyError failure;
	return g_strv_contains((const char *[]){ CYCLES, "CPU_CYCLES", "CYCLES", NULL }, upper) &&
	       !trial_run((Trial){ .event = "cycles:u" }, &failure) &&
	       failure.kind == TALLY_ERROR_UNSUPPORTED;
}

/* NAME[:MASK[:KERNEL[:USER]]] is operf's form without its count. Other forms are tally's own. */
static void add_event(GPtrArray *words, const char *typed)
{
	g_auto(GStrv) fields = g_strsplit(typed, ":", 3);
	const char *name = fields[0], *mask = fields[1], *levels = mask ? fields[2] : NULL;
	bool timer = needs_timer(name);
	if (timer)
		command_note(&command,
			     "this machine has no hardware counters, so the timer (" TIMER
			     ", in ns) stands in for %s",
			     name);
	g_autofree char *spec = g_strjoin(":", timer ? TIMER : name, mask ? "1" : NULL,
					  timer ? "0" : mask, levels, NULL);
	g_autoptr(TallyEvent) event = tally_event_parse(spec, NULL, &(TallyError){ 0 });
	tally_words_add(words, "--event=%s", event ? spec : typed);
}

static bool add_interval(GPtrArray *words, const char *typed, GError **error)
{
	g_auto(GStrv) fields = g_strsplit(typed, ":", 2);
	guint64 length, count = 0;
	if (!fields[0] ||
	    !g_ascii_string_to_unsigned(fields[0], 10, 1, UINT32_MAX, &length, NULL) ||
	    (fields[1] && !g_ascii_string_to_unsigned(fields[1], 10, 0, UINT32_MAX, &count, NULL)))
		return usage_fail(error,
				  "--time-interval: '%s' is not MILLISECONDS or MILLISECONDS:COUNT",
				  typed);
	tally_words_add(words, "--interval=%" PRIu64 "ms", length);
	if (count)
		tally_words_add(words, "--duration=%" PRIu64 "ms", length * count);
	return true;
}

static bool translate(const Options *options, GPtrArray *words, GError **error)
{
	if (!!*options->program + !!options->pids + !!options->tids + !!options->cpus +
		    options->system_wide !=
	    1)
		return usage_fail(
			error,
			"give one of a command, --process-list, --thread-list, --cpu-list and --system-wide");
	g_autofree char *list =
		options->events ? g_strjoinv(",", options->events) : g_strdup(CYCLES);
	g_auto(GStrv) events = split_commas(list);
	for (char **event = events; *event; event++)
		add_event(words, *event);
	const char *const values[][2] = { { "pid", options->pids },
					  { "tid", options->tids },
					  { "cpus", options->cpus },
					  { "output", options->output } };
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		if (values[i][1])
			tally_words_add(words, "--%s=%s", values[i][0], values[i][1]);
	if (options->system_wide || options->cpus)
		tally_words_add(words, "--all");
	if (options->per_thread)
		tally_words_add(words, "--per-thread");
	if (options->per_cpu)
		tally_words_add(words, "--per-cpu");
	if (options->interval && !add_interval(words, options->interval, error))
		return false;
	tally_words_add_program(words, options->program);
	return true;
}

static bool count(const Options *options, int *status, GError **error)
{
	g_autoptr(GPtrArray) words = tally_words_new("stat");
	if (!translate(options, words, error))
		return false;
	int argc = words->len - 1;
	g_ptr_array_add(words, NULL);
	g_auto(StatOptions) stat = { 0 };
	if (!stat_options_parse(&stat, &command, argc, (const char **)words->pdata + 1, error))
		return false;
	stat.print_text = options->brief ? count_layout_brief : count_layout_table;
	return stat_run(&stat, &command, status, error);
}

int main(int argc, const char **argv)
{
	g_auto(Options) options = { 0 };
	const struct poptOption table[] = {
		{ "events", 'e', POPT_ARG_ARGV, &options.events, 0,
		  "what to count (default: " CYCLES ")", "NAME[:MASK[:KERNEL[:USER]]],..." },
		{ "process-list", 'p', POPT_ARG_STRING, &options.pids, 0,
		  "count these processes and their children", "PID,..." },
		{ "thread-list", 'r', POPT_ARG_STRING, &options.tids, 0, "count these threads",
		  "TID,..." },
		{ "cpu-list", 'C', POPT_ARG_STRING, &options.cpus, 0,
		  "count everything on these CPUs", "2,4-7" },
		{ "system-wide", 's', POPT_ARG_NONE, &options.system_wide, 0, "count everything",
		  NULL },
		{ "separate-thread", 't', POPT_ARG_NONE, &options.per_thread, 0,
		  "a row for each thread", NULL },
		{ "separate-cpu", 'c', POPT_ARG_NONE, &options.per_cpu, 0, "a row for each CPU",
		  NULL },
		{ "brief-format", 'b', POPT_ARG_NONE, &options.brief, 0,
		  "write comma-separated values", NULL },
		{ "output-file", 'f', POPT_ARG_STRING, &options.output, 0, "write to this file",
		  "FILE" },
		{ "time-interval", 'i', POPT_ARG_STRING, &options.interval, 0,
		  "print the counts of each interval, and stop after N", "MS[:N]" },
		IGNORED_OPTION("verbose", 'V', NULL),
		POPT_TABLEEND,
	};
	g_autoptr(GError) error = NULL;
	int status = 0;
	if (old_command_parse(&command, argc, argv, table, &options.program, &error) &&
	    count(&options, &status, &error))
		return status;
	int failure = command_finish(&command, error);
	return status ? status : failure;
}
