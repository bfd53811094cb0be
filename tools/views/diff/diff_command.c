#include "tools/views/diff/diff_command.h"

#include "tools/views/diff/diff.h"
#include "tools/views/diff/sides.h"

static bool run(const Command *command, SourceKinds kinds, int argc, const char **argv,
		GError **error)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autoptr(Diff) diff = diff_new();
	g_auto(Sides) sides = { 0 };
	g_autofree char *format_name = NULL;
	g_autofree char *output = NULL;
	const struct poptOption options[] = {
		{ "format", 0, POPT_ARG_STRING, &format_name, 0, "text, json, csv or html",
		  "FORMAT" },
		{ "output", 'o', POPT_ARG_STRING, &output, 0, "write here instead of to stdout",
		  "FILE" },
		sides_options(&sides),
		diff_options(diff),
		select_options_row(select, kinds),
		POPT_TABLEEND,
	};
	Format format;
	return command_parse(command, argc, argv, options, &sides.operands, error) &&
	       format_parse(format_name, FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV | FORMAT_HTML,
			    &format, error) &&
	       diff_parse(diff, format, error) && select_options_parse(select, error) &&
	       sides_open(&sides, command, select, diff_detail(diff), error) &&
	       diff_write(diff, sides.before, sides.after, sides_are_ranges(&sides), output, error);
}

int diff_command_run(const Command *command, SourceKinds kinds, int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	run(command, kinds, argc, argv, &error);
	return diff_finish(command, error);
}
