#include "libsample/units/units.h"
#include "tools/select/key_flag.h"
#include "tools/select/reading.h"
#include "tools/views/timeline/chart.h"

#define LONGEST_INTERVAL (366 * 86400 * NS_PER_SECOND)

static const Command command = {
	.name = "tally timeline",
	.usage = "[OPTION...]",
	.summary = "Charts CPU use over time, with the top consumer of each interval.",
	.examples = "  tally timeline --daemon --since yesterday\n"
		    "  tally timeline --since 03:00 --until 04:00 --interval 1m --by cgroup\n"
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

static bool run(int argc, const char **argv, GError **error)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autofree char *format_name = NULL;
	g_autofree char *by = NULL;
	g_autofree char *interval = NULL;
	const struct poptOption options[] = {
		{ "format", 0, POPT_ARG_STRING, &format_name, 0, "text, json or csv", "FORMAT" },
		{ "interval", 0, POPT_ARG_STRING, &interval, 0,
		  "the time that one line stands for (default: a screenful of lines)", "DURATION" },
		{ "by", 0, POPT_ARG_STRING, &by, 0,
		  "what a consumer is: " KEYS_HELP " (default: comm)", "KEY,..." },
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
