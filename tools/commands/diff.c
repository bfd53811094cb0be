#include "tools/views/diff/diff.h"

#include "tools/views/diff/sides.h"

static const Command command = {
	.name = "tally diff",
	.usage = "[OPTION...] [BEFORE [AFTER]]",
	.summary =
		"Shows what changed between two sessions, the last two recordings or two ranges\n"
		"of time, and whether that is more than noise.",
	.examples =
		"  tally record --repeat 5 -- ./old; tally record --repeat 5 -- ./new; tally diff\n"
		"  tally diff baseline/ change/ --inclusive --fail-above 5\n"
		"  tally diff --daemon --before-since 02:00 --before-until 03:00 --since 03:00\n"
		"  tally diff --format html -o diff.html\n",
	.takes_operands = true,
};

static bool run(int argc, const char **argv, GError **error)
{
	g_autoptr(Selection) selection = selection_new();
	g_autoptr(Diff) diff = diff_new();
	g_auto(Sides) sides = { 0 };
	g_autofree char *format_name = NULL;
	g_autofree char *output = NULL;
	const struct poptOption options[] = {
		{ "format", 0, POPT_ARG_STRING, &format_name, 0, "text, json, csv or html",
		  "FORMAT" },
		{ "output", 'o', POPT_ARG_STRING, &output, 0, "write here instead of to stdout",
		  "FILE" },
		{ "before-since", 0, POPT_ARG_STRING, &sides.since, 0,
		  "the baseline starts at this time", "TIME" },
		{ "before-until", 0, POPT_ARG_STRING, &sides.until, 0,
		  "the baseline ends at this time", "TIME" },
		diff_options(diff),
		selection_options(selection),
		POPT_TABLEEND,
	};
	Format format;
	return command_parse(&command, argc, argv, options, &sides.operands, error) &&
	       format_parse(format_name, FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV | FORMAT_HTML,
			    &format, error) &&
	       diff_parse(diff, format, error) && selection_parse(selection, error) &&
	       sides_open(&sides, &command, selection, diff_detail(diff), error) &&
	       diff_write(diff, sides.before, sides.after, sides_are_ranges(&sides), output, error);
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	run(argc, argv, &error);
	return diff_finish(&command, error);
}
