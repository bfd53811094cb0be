/* tally fleet: reports on, exports and compares the samples that hosts have pushed. */
#include "tools/cli/destination.h"
#include "tools/fleet/baseline.h"
#include "tools/fleet/fleet_options.h"
#include "tools/fleet/fleet_profile.h"
#include "tools/formats/export/exporter.h"
#include "tools/views/diff/diff.h"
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
	if (!destination)
		return false;
	report_write(report, profile, destination->out);
	return destination_commit(destination, error);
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
	g_autoptr(FleetOptions) options = fleet_options_new(
		"text, json, csv, or one of tally export's: folded, pprof, html...");
	g_autoptr(Report) report = report_new();
	const struct poptOption table[] = {
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, options->table, 0, NULL, NULL },
		report_options(report),
		POPT_TABLEEND,
	};
	Question question;
	const Exporter *exporter = NULL;
	if (!command_parse(&report_command, argc, argv, table, NULL, error) ||
	    !choose_format(options->format, report, &exporter, error) ||
	    !fleet_options_parse(options, &question, error))
		return false;
	g_autoptr(ClickHouse) server = clickhouse_new(&options->server);
	Detail detail = exporter ? exporter->detail : report_detail(report);
	g_autoptr(Profile) profile = fleet_profile_load(server, &question, detail, error);
	if (!profile)
		return false;
	return exporter ? exporter_run(&report_command, exporter, profile, options->output, error)
			: write_report(report, profile, options->output, error);
}

static bool run_diff(int argc, const char **argv, GError **error)
{
	g_autoptr(FleetOptions) options = fleet_options_new("text, json, csv or html");
	g_autoptr(Diff) diff = diff_new();
	g_auto(Baseline) baseline = { 0 };
	const struct poptOption table[] = {
		{ "before-label", 0, POPT_ARG_ARGV, &baseline.labels, 0,
		  "the baseline has this label instead", "KEY=VALUE" },
		{ "before-host", 0, POPT_ARG_ARGV, &baseline.hosts, 0,
		  "the baseline is these hosts", "GLOB" },
		{ "before-since", 0, POPT_ARG_STRING, &baseline.ranges.since, 0,
		  "the baseline starts at this time", "TIME" },
		{ "before-until", 0, POPT_ARG_STRING, &baseline.ranges.until, 0,
		  "the baseline ends at this time", "TIME" },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, options->table, 0, NULL, NULL },
		diff_options(diff),
		POPT_TABLEEND,
	};
	Format format;
	Question old, new;
	if (!command_parse(&diff_command, argc, argv, table, NULL, error) ||
	    !format_parse(options->format, FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV | FORMAT_HTML,
			  &format, error) ||
	    !diff_parse(diff, format, error) || !fleet_options_parse(options, &new, error) ||
	    !baseline_apply(&baseline, &old, &new, error))
		return false;

	/* Noise is judged between slices of time or between hosts, and the other is summed over. */
	bool by_time = sides_are_ranges(&baseline.ranges);
	Detail detail = diff_detail(diff);
	if (by_time)
		detail.flags &= ~DETAIL_RUN;
	else
		detail.most_buckets = 0;
	g_autoptr(ClickHouse) server = clickhouse_new(&options->server);
	g_autoptr(Profile) before = fleet_profile_load(server, &old, detail, error);
	if (!before) {
		g_prefix_error(error, "the baseline: ");
		return false;
	}
	g_autoptr(Profile) after = fleet_profile_load(server, &new, detail, error);
	return after && diff_write(diff, before, after, by_time, options->output, error);
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	if (argc > 1 && g_ascii_strcasecmp(argv[1], "diff") == 0) {
		run_diff(argc - 1, argv + 1, &error);
		return diff_finish(&diff_command, error);
	}
	run_report(argc, argv, &error);
	return command_finish(&report_command, error);
}
