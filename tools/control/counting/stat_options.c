#include "tools/control/counting/stat_options.h"

#include "libevents/target.h"
#include "libsample/units/units.h"

enum {
	SHORTEST_INTERVAL = 1000 * 1000,
	MOST_RUNS = 1000 * 1000
};

#define DEFAULT_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

/* The flags as popt stores them, before they are checked. */
typedef struct {
	char **events, **pids, **tids;
	char *cgroup, *cpus, *interval, *duration, *runs, *format;
	int all, per_cpu, per_thread;
} TypedFlags;

static void typed_flags_clear(TypedFlags *typed)
{
	g_strfreev(typed->events);
	g_strfreev(typed->pids);
	g_strfreev(typed->tids);
	g_free(typed->cgroup);
	g_free(typed->cpus);
	g_free(typed->interval);
	g_free(typed->duration);
	g_free(typed->runs);
	g_free(typed->format);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TypedFlags, typed_flags_clear)

static bool refuse(GError **error, const char *message)
{
	g_set_error_literal(error, USAGE_ERROR, 0, message);
	return false;
}

static bool parse_ids(char **lists, GArray *ids, const char *option, GError **error)
{
	for (; lists && *lists; lists++) {
		g_auto(GStrv) words = g_strsplit_set(*lists, ", \t\r\n", -1);
		guint before = ids->len;
		for (char **word = words; *word; word++) {
			guint64 number;
			if (!**word)
				continue;
			if (!g_ascii_string_to_unsigned(*word, 10, 1, INT32_MAX, &number, error))
				return command_reject_option(error, option);
			g_array_append_vals(ids, &(pid_t){ (pid_t)number }, 1);
		}
		if (ids->len == before)
			return refuse(error, "it names none") ||
			       command_reject_option(error, option);
	}
	return true;
}

static bool parse_time(const char *text, uint64_t *time, const char *option, GError **error)
{
	if (text && (!duration_parse(text, time, error) ||
		     (*time < SHORTEST_INTERVAL && !refuse(error, "the shortest is 1ms"))))
		return command_reject_option(error, option);
	return true;
}

static bool parse_target(StatOptions *options, const TypedFlags *typed, GError **error)
{
	TallyError cause;
	if (!parse_ids(typed->pids, options->pids, "--pid", error) ||
	    !parse_ids(typed->tids, options->tids, "--tid", error))
		return false;
	if (typed->cpus && !tally_cpus_parse(typed->cpus, &options->cpus, &cause))
		return events_error_set(error, &cause) || command_reject_option(error, "--cpus");
	if (typed->cpus && !tally_cpus_count(&options->cpus))
		return refuse(error, "--cpus: it names none");
	bool attaches = typed->pids || typed->tids;
	if (attaches + !!typed->cgroup + !!typed->all > 1)
		return refuse(error, "choose one of -a, --cgroup, and -p or -t");
	if (typed->cgroup && !(options->cgroup = tally_cgroup_directory(typed->cgroup, &cause)))
		return events_error_set(error, &cause);
	options->all = typed->all || (typed->cpus && !attaches && !typed->cgroup);
	if (stat_counts_program(options) && !options->program[0])
		return refuse(error,
			      "what should be counted? Give a command, -p, -t, --cgroup or -a");

	if (typed->per_thread && (typed->per_cpu || !attaches))
		return refuse(error, "--per-thread needs -p or -t, and does not go with --per-cpu");
	options->split = typed->per_cpu	     ? SPLIT_BY_CPU
			 : typed->per_thread ? SPLIT_BY_THREAD
					     : SPLIT_NONE;
	return true;
}

static bool parse_timing(StatOptions *options, const TypedFlags *typed, GError **error)
{
	guint64 runs = 1;
	if (typed->runs &&
	    !g_ascii_string_to_unsigned(g_strstrip(typed->runs), 10, 1, MOST_RUNS, &runs, error))
		return command_reject_option(error, "--repeat");
	options->runs = runs;
	if (runs > 1 && (typed->interval || !(options->program[0] || typed->duration)))
		return refuse(error, "--repeat needs a command or --duration, and no --interval");
	if (typed->duration && options->program[0])
		return refuse(error,
			      "a command is counted until it exits, so it takes no --duration");
	return parse_time(typed->interval, &options->interval, "--interval", error) &&
	       parse_time(typed->duration, &options->duration, "--duration", error);
}

bool stat_options_parse(StatOptions *options, const Command *command, int argc, const char **argv,
			GError **error)
{
	g_auto(TypedFlags) typed = { 0 };
	options->pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	options->tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	const struct poptOption table[] = {
		{ "event", 'e', POPT_ARG_ARGV, &typed.events, 0, "events to count: see tally list",
		  "EVENT,..." },
		{ "pid", 'p', POPT_ARG_ARGV, &typed.pids, 0, "count running processes", "PID,..." },
		{ "tid", 't', POPT_ARG_ARGV, &typed.tids, 0, "count single threads", "TID,..." },
		{ "cgroup", 0, POPT_ARG_STRING, &typed.cgroup, 0,
		  "count a cgroup and its descendants", "PATH" },
		{ "all", 'a', POPT_ARG_NONE, &typed.all, 0, "count the whole machine", NULL },
		{ "cpus", 'C', POPT_ARG_STRING, &typed.cpus, 0, "count only on these CPUs",
		  "0-3,8" },
		{ "per-cpu", 0, POPT_ARG_NONE, &typed.per_cpu, 0, "a row for each CPU", NULL },
		{ "per-thread", 0, POPT_ARG_NONE, &typed.per_thread, 0, "a row for each thread",
		  NULL },
		{ "interval", 'I', POPT_ARG_STRING, &typed.interval, 0,
		  "print the counts of each interval, such as 1s", "T" },
		{ "duration", 0, POPT_ARG_STRING, &typed.duration, 0, "stop after this long", "T" },
		{ "repeat", 'r', POPT_ARG_STRING, &typed.runs, 0,
		  "run N times, and give the mean and the spread", "N" },
		{ "format", 0, POPT_ARG_STRING, &typed.format, 0, "text, json or csv", "FORMAT" },
		{ "output", 'o', POPT_ARG_STRING, &options->output, 0,
		  "write the counts here instead of to stdout", "FILE" },
		POPT_TABLEEND,
	};
	if (!command_parse(command, argc, argv, table, &options->program, error) ||
	    !format_parse(typed.format, FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV, &options->format,
			  error) ||
	    !parse_target(options, &typed, error) || !parse_timing(options, &typed, error))
		return false;

	const char *defaults[] = { stat_counts_whole_cpus(options) ? "cpu-clock" : "task-clock",
				   DEFAULT_EVENTS, NULL };
	options->default_events = !typed.events;
	options->events = event_text_parse(
		typed.events ? (const char *const *)typed.events : defaults, error);
	return options->events != NULL;
}

void stat_options_clear(StatOptions *options)
{
	tally_event_list_free(options->events);
	g_strfreev(options->program);
	g_clear_pointer(&options->pids, g_array_unref);
	g_clear_pointer(&options->tids, g_array_unref);
	g_free(options->cgroup);
	g_free(options->output);
}
