/* tally compare: runs two commands in turns, and says which takes more CPU time. */
#include "tools/views/compare/compare.h"

#include "libsample/units/units.h"

#include <math.h>

#define DEFAULT_TIME_LIMIT "60s"

static const Command command = {
	.name = "tally compare",
	.usage = "[OPTION...] 'COMMAND A' 'COMMAND B'",
	.summary =
		"Runs two shell commands in turns, and says whether B takes more CPU time than A,\n"
		"by how much and in which functions. B's recording is kept in ./tally_data, and\n"
		"A's in tally_data/previous.",
	.examples = "  tally compare './old input' './new input'\n"
		    "  tally compare --fail-above 3 --max-time 5m base/bench change/bench\n"
		    "  tally compare -r 20 --format html -o change.html ./old ./new\n",
	.takes_operands = true,
};

/* The flags and operands as they were typed. */
typedef struct {
	char *repeat, *max_time, *fail_above, *format, *output;
	char *directory, *frequency, *call_graph;
	GStrv lines;
} Flags;

static void flags_clear(Flags *flags)
{
	g_free(flags->repeat);
	g_free(flags->max_time);
	g_free(flags->fail_above);
	g_free(flags->format);
	g_free(flags->output);
	g_free(flags->directory);
	g_free(flags->frequency);
	g_free(flags->call_graph);
	g_strfreev(flags->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool is_blank(const char *text)
{
	return !text[strspn(text, " \t\r\n")];
}

static bool parse_plan(const Flags *flags, PairPlan *plan, GError **error)
{
	guint64 pairs = 0;
	const char *mistake = NULL;
	if (g_strv_length(flags->lines) != SIDE_COUNT || is_blank(flags->lines[SIDE_A]) ||
	    is_blank(flags->lines[SIDE_B]))
		mistake = "give two commands, each in quotes: './old input' './new input'";
	else if (flags->repeat && flags->max_time)
		mistake = "give either -r or --max-time, not both";
	else if (flags->repeat && !g_ascii_string_to_unsigned(g_strstrip(flags->repeat), 10, 1,
							      MOST_PAIRS, &pairs, NULL))
		mistake = "-r takes a number of pairs from 1 to 1000";
	if (mistake) {
		g_set_error_literal(error, USAGE_ERROR, 0, mistake);
		return false;
	}
	*plan = (PairPlan){ .pair_count = (unsigned)pairs, .limit = NAN };
	if (!duration_parse(flags->max_time ?: DEFAULT_TIME_LIMIT, &plan->time_limit, error))
		return command_reject_option(error, "--max-time");
	return !flags->fail_above ||
	       percent_parse("--fail-above", flags->fail_above, &plan->limit, error);
}

static bool set(Settings *settings, const char *option, const char *value, GError **error)
{
	return !value || settings_set(settings, option + strlen("--"), value, error) ||
	       command_reject_option(error, option);
}

int main(int argc, const char **argv)
{
	g_auto(Flags) flags = { 0 };
	g_autoptr(Diff) diff = diff_new();
	const struct poptOption table[] = {
		{ "repeat", 'r', POPT_ARG_STRING, &flags.repeat, 0,
		  "run N pairs, instead of going on until the interval is tight", "N" },
		{ "max-time", 0, POPT_ARG_STRING, &flags.max_time, 0,
		  "stop after this long, tight or not (" DEFAULT_TIME_LIMIT ")", "TIME" },
		{ "fail-above", 0, POPT_ARG_STRING, &flags.fail_above, 0,
		  "exit with 3 if B is proven slower by more than this, or 4 if that cannot be told",
		  "PERCENT" },
		{ "format", 0, POPT_ARG_STRING, &flags.format, 0, "text, json or html", "FORMAT" },
		{ "output", 'o', POPT_ARG_STRING, &flags.output, 0,
		  "write here instead of to stdout", "FILE" },
		{ "session-dir", 'd', POPT_ARG_STRING, &flags.directory, 0,
		  "where to keep the recordings", "DIR" },
		{ "frequency", 'F', POPT_ARG_STRING, &flags.frequency, 0, "samples a second (999)",
		  "HZ" },
		{ "call-graph", 0, POPT_ARG_STRING, &flags.call_graph, 0,
		  "stacks by unwind tables (the default), by frame pointers, or none",
		  "dwarf|fp|none" },
		diff_row_options(diff),
		POPT_TABLEEND,
	};

	g_autoptr(GError) error = NULL;
	g_autoptr(Settings) settings = settings_new(FOR_RECORD);
	Format format;
	PairPlan plan;
	if (!command_parse(&command, argc, argv, table, &flags.lines, &error) ||
	    !parse_plan(&flags, &plan, &error) ||
	    !format_parse(flags.format, FORMAT_TEXT | FORMAT_JSON | FORMAT_HTML, &format, &error) ||
	    !diff_parse(diff, format, &error) ||
	    !set(settings, "--session-dir", flags.directory, &error) ||
	    !set(settings, "--frequency", flags.frequency, &error) ||
	    !set(settings, "--call-graph", flags.call_graph, &error))
		return command_finish(&command, error);
	return compare_run(
		&(CompareOptions){ &command, settings, flags.lines, plan, diff, flags.output });
}
