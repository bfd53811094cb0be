/* tally report: shows where the time went. */
#include "tools/views/report/report.h"

#include "tools/select/reading.h"

static const Command command = {
	.name = "tally report",
	.usage = "[OPTION...]",
	.summary = "Shows where the time went: by function, line, process or call tree.",
	.examples = "  tally report\n"
		    "  tally report --inclusive\n"
		    "  tally report --callers malloc\n"
		    "  tally report --tree --hide 'std::*' --fold malloc,free\n"
		    "  tally report --by line --focus parse_row\n"
		    "  tally report --daemon --since 03:10 --until 03:15 --by comm,symbol\n"
		    "  tally report --event off-cpu\n",
};

static bool run(int argc, const char **argv, GError **error)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autoptr(Report) report = report_new();
	g_autofree char *format_name = NULL;
	const struct poptOption options[] = {
		{ "format", 0, POPT_ARG_STRING, &format_name, 0, "text, json or csv", "FORMAT" },
		report_options(report),
		select_options_row(select, FROM_ANYWHERE),
		POPT_TABLEEND,
	};
	Format format;
	if (!command_parse(&command, argc, argv, options, NULL, error) ||
	    !format_parse(format_name, FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV, &format, error) ||
	    !report_parse(report, format, error) || !select_options_parse(select, error))
		return false;
	g_autoptr(Profile) profile =
		reading_profile(&command, select, report_detail(report), error);
	return profile && report_write(report, profile, stdout, error);
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	run(argc, argv, &error);
	return command_finish(&command, error);
}
