/* tally export: writes a profile in another tool's format. */
#include "tools/formats/export/exporter.h"
#include "tools/select/reading.h"

static bool run(const Command *command, int argc, const char **argv, GError **error)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autofree char *format = NULL;
	g_autofree char *output = NULL;
	int weigh = 0;
	const struct poptOption options[] = {
		{ "format", 0, POPT_ARG_STRING, &format, 0, "one of the formats above", "FORMAT" },
		{ "output", 'o', POPT_ARG_STRING, &output, 0, "write here instead of to stdout",
		  "FILE" },
		{ "weigh", 0, POPT_ARG_NONE, &weigh, 0,
		  "in folded stacks, give events or microseconds instead of samples", NULL },
		select_options_row(select, FROM_ANYWHERE),
		POPT_TABLEEND,
	};
	if (!command_parse(command, argc, argv, options, NULL, error) ||
	    !select_options_parse(select, error))
		return false;
	const Exporter *exporter = exporter_find(format, error);
	if (!exporter)
		return false;
	Detail detail = exporter->detail;
	detail.flags |= weigh ? DETAIL_BY_VALUE : 0;
	g_autoptr(Profile) profile = reading_profile(command, select, detail, error);
	return profile && exporter_run(command, exporter, profile, output, error);
}

int main(int argc, const char **argv)
{
	g_autofree char *formats = exporter_list();
	g_autofree char *summary = g_strconcat(
		"Writes a profile as a flame graph, or for another tool:\n", formats, NULL);
	const Command command = {
		.name = "tally export",
		.usage = "--format FORMAT [OPTION...]",
		.summary = summary,
		.examples =
			"  tally export --format html -o profile.html\n"
			"  tally export --format pprof -o cpu.pprof && go tool pprof cpu.pprof\n"
			"  tally export --format folded --event off-cpu > blocked.txt\n",
	};
	g_autoptr(GError) error = NULL;
	run(&command, argc, argv, &error);
	return command_finish(&command, error);
}
