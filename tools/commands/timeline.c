/* tally timeline: charts CPU use and other metrics over time. */
#include "libsample/units/units.h"
#include "tools/select/key_flag.h"
#include "tools/select/reading.h"
#include "tools/views/timeline/chart.h"
#include "tools/views/timeline/stacked.h"

#define LONGEST_INTERVAL (366 * 86400 * NS_PER_SECOND)

static const Command command = {
	.name = "tally timeline",
	.usage = "[OPTION...]",
	.summary = "Charts CPU use over time, with the top consumer of each interval.\n"
		   "With --show, it charts waits, memory, disks, pressure or throttling too.",
	.examples = "  tally timeline --daemon --since yesterday\n"
		    "  tally timeline --since 03:00 --until 04:00 --interval 1m --by cgroup\n"
		    "  tally timeline --daemon --since 03:00 --show cpu,rss,io --by service\n"
		    "  tally timeline --comm postgres --by symbol --format csv\n",
};

static bool parse_interval(const char *typed, uint64_t *length, GError **error)
{
	*length = 0;
	if (!typed)
		return true;
	if (!duration_parse(typed, length, error))
		return command_reject_option(error, "--interval");
	if (*length > 0 && *length <= LONGEST_INTERVAL)
		return true;
	g_set_error(error, USAGE_ERROR, 0, "--interval must be above 0, and at most a year");
	return false;
}

static Metrics *read_metrics(SelectOptions *select, const char *show, const Keys *keys,
			     int64_t length, Format format, GError **error)
{
	unsigned shown;
	/* --wait and --idle select an event by themselves, and do go with --show. */
	if (select->selection.events && !select->selection.waits && !select->selection.idle) {
		g_set_error(error, USAGE_ERROR, 0, "give --event or --show, not both");
		return NULL;
	}
	if (!metrics_parse(show, keys, &shown, error) || !reading_choose(&command, select, error))
		return NULL;
	g_autoptr(QueryStore) store = query_store_open(&select->location, error);
	g_auto(Progress) progress = progress_start("Reading samples");
	ProgressCallback on_progress = reading_progress_callback(&progress);
	Query query = select_options_query(
		select, (Detail){ .flags = format == FORMAT_TEXT ? DETAIL_FOR_PEOPLE : 0 });
	return store ? metrics_read(store, &query, shown, keys, length, &on_progress, error) : NULL;
}

static bool show_metrics(SelectOptions *select, const char *show, const Keys *keys, int64_t length,
			 Format format, GError **error)
{
	g_autoptr(Metrics) metrics = read_metrics(select, show, keys, length, format, error);
	if (!metrics)
		return false;
	const Profile *profile = metrics->profiles->pdata[0];
	for (size_t i = 0; i < profile->damage->len; i++)
		command_note(&command, "%s", (const char *)profile->damage->pdata[i]);
	for (size_t i = 0; i < metrics->notes->len; i++)
		command_note(&command, "%s", (const char *)metrics->notes->pdata[i]);
	stacked_write(metrics, format, stdout);
	return true;
}

static bool run(int argc, const char **argv, GError **error)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autofree char *format_name = NULL;
	g_autofree char *by = NULL;
	g_autofree char *interval = NULL;
	g_autofree char *show = NULL;
	const struct poptOption options[] = {
		{ "format", 0, POPT_ARG_STRING, &format_name, 0, "text, json or csv", "FORMAT" },
		{ "interval", 0, POPT_ARG_STRING, &interval, 0,
		  "the time that one line stands for (default: a screenful of lines)", "DURATION" },
		{ "by", 0, POPT_ARG_STRING, &by, 0,
		  "what a consumer is: " KEYS_HELP " (default: comm)", "KEY,..." },
		{ "show", 0, POPT_ARG_STRING, &show, 0,
		  "chart these, stacked by the keys of --by: " METRICS_HELP, "METRIC,..." },
		select_options_row(select, FROM_ANYWHERE),
		POPT_TABLEEND,
	};
	Format format;
	Keys keys;
	uint64_t length;
	if (!command_parse(&command, argc, argv, options, NULL, error) ||
	    !format_parse(format_name, FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV, &format, error) ||
	    !keys_parse(by ? by : "comm", &keys, error) ||
	    !parse_interval(interval, &length, error) || !select_options_parse(select, error))
		return false;
	if (show)
		return show_metrics(select, show, by ? &keys : &(Keys){ 0 }, (int64_t)length,
				    format, error);
	g_autofree char *session = select_options_place_text(select);
	Detail detail = timeline_detail(&keys, (int64_t)length);
	if (format == FORMAT_TEXT) {
		keys = keys_with_definitions(&keys);
		detail.flags |= DETAIL_FOR_PEOPLE;
	}
	g_autoptr(Profile) profile = reading_profile(&command, select, detail, error);
	g_autoptr(GArray) intervals = profile ? timeline_intervals(profile, &keys, error) : NULL;
	if (!intervals)
		return false;
	if (profile->nearest)
		command_note(&command, "no samples match the selection. %s", profile->nearest);
	chart_write(profile, &keys, intervals, format, session, stdout);
	return true;
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	run(argc, argv, &error);
	return command_finish(&command, error);
}
