/* tally fleet: reports on, exports and compares the samples that hosts have pushed. */
#include "tools/cli/destination.h"
#include "tools/formats/export/exporter.h"
#include "tools/select/reading.h"
#include "tools/views/diff/diff_command.h"
#include "tools/views/report/report.h"

static const Command report_command = {
	.name = "tally fleet",
	.usage = "[diff] --from URL [OPTION...]",
	.summary = "Shows where the time went on all the machines that push to ClickHouse.\n"
		   "With diff, it compares with a baseline: --before-label, --before-host, or\n"
		   "--before-since and --before-until. See tally fleet diff --help.",
	.examples =
		"  tally fleet --from http://localhost:8123 --since '1h ago'\n"
		"  tally fleet --from https://db:8443 --focus parse_row --by host\n"
		"  tally fleet --from https://db:8443 --label service=shop --format html -o shop.html\n",
};

static const Command diff_command = {
	.name = "tally fleet diff",
	.usage = "--from URL --before-... [OPTION...]",
	.summary =
		"Shows what differs between two labels or sets of hosts, as the mean of a host,\n"
		"or between two ranges of time, and whether that is more than noise.",
	.examples =
		"  tally fleet diff --from $URL --before-label env=stable --label env=canary\n"
		"  tally fleet diff --from $URL --before-since 02:00 --since 03:00 --until 04:00\n",
};

static bool write_report(const Report *report, Profile *profile, const char *path, GError **error)
{
	g_autoptr(Destination) destination = destination_open(path, error);
	return destination && report_write(report, profile, destination->out, error) &&
	       destination_commit(destination, error);
}

static bool check_unused(Report *report, const Exporter *exporter, GError **error)
{
	for (const struct poptOption *option = report_options(report).arg; option->longName;
	     option++) {
		if (option->argInfo == POPT_ARG_NONE ? *(int *)option->arg
						     : !!*(char **)option->arg) {
			g_set_error(error, USAGE_ERROR, 0,
				    "--%s is for reports, and does nothing to %s", option->longName,
				    exporter->name);
			return false;
		}
	}
	return true;
}

/* `exporter` stays NULL for one of the report's own formats. */
static bool choose_format(const char *name, Report *report, const Exporter **exporter,
			  GError **error)
{
	Format format;
	if (format_parse(name, FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV, &format, NULL))
		return report_parse(report, format, error);
	g_autofree char *exporters = exporter_list();
	*exporter = exporter_find(name, NULL);
	if (!*exporter)
		g_set_error(error, USAGE_ERROR, 0,
			    "--format: '%s' is not text, json, csv or one of these:\n%s", name,
			    exporters);
	return *exporter && check_unused(report, *exporter, error);
}

static bool run_report(int argc, const char **argv, GError **error)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autoptr(Report) report = report_new();
	g_autofree char *format = NULL;
	g_autofree char *output = NULL;
	const struct poptOption table[] = {
		{ "format", 0, POPT_ARG_STRING, &format, 0,
		  "text, json, csv, or one of tally export's: folded, pprof, html...", "FORMAT" },
		{ "output", 'o', POPT_ARG_STRING, &output, 0, "write here instead of to stdout",
		  "FILE" },
		select_options_row(select, FROM_SERVER),
		report_options(report),
		POPT_TABLEEND,
	};
	const Exporter *exporter = NULL;
	if (!command_parse(&report_command, argc, argv, table, NULL, error) ||
	    !choose_format(format, report, &exporter, error) ||
	    !select_options_parse(select, error))
		return false;

	Detail detail = exporter ? exporter->detail : report_detail(report);
	g_autoptr(Profile) profile = reading_profile(&report_command, select, detail, error);
	if (!profile)
		return false;
	return exporter ? exporter_run(&report_command, exporter, profile, output, error)
			: write_report(report, profile, output, error);
}

int main(int argc, const char **argv)
{
	if (argc > 1 && g_ascii_strcasecmp(argv[1], "diff") == 0)
		return diff_command_run(&diff_command, FROM_SERVER, argc - 1, argv + 1);
	g_autoptr(GError) error = NULL;
	run_report(argc, argv, &error);
	return command_finish(&report_command, error);
}
