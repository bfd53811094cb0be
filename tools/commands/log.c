/* tally log: lists crashes, kills, deploys and the like. */
#include "tools/select/reading.h"
#include "tools/views/log/log_view.h"

static const Command command = {
	.name = "tally log",
	.usage = "[OPTION...]",
	.summary =
		"Lists crashes with their stacks, kills, deploys, storms of forks and throttling.",
	.examples = "  tally log --daemon --since yesterday\n"
		    "  tally log --daemon --service 'postgres*' --format json\n",
};

static Log *read_log(SelectOptions *select, GError **error)
{
	if (select->selection.events) {
		g_set_error(error, USAGE_ERROR, 0,
			    "--event, --wait and --idle do not apply to the log");
		return NULL;
	}
	if (!reading_choose(&command, select, error))
		return NULL;
	g_autoptr(QueryStore) store = query_store_open(&select->location, error);
	g_auto(Progress) progress = progress_start("Reading the log");
	ProgressCallback on_progress = reading_progress_callback(&progress);
	Query query = select_options_query(select, (Detail){ 0 });
	g_autoptr(Log) log = store ? log_read(store, &query, &on_progress, error) : NULL;
	return log && log_find_stacks(store, &query, log, &on_progress, error)
		       ? g_steal_pointer(&log)
		       : NULL;
}

static bool run(int argc, const char **argv, GError **error)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autofree char *format_name = NULL;
	const struct poptOption options[] = {
		{ "format", 0, POPT_ARG_STRING, &format_name, 0, "text, json or csv", "FORMAT" },
		select_options_row(select, FROM_ANYWHERE),
		POPT_TABLEEND,
	};
	Format format;
	if (!command_parse(&command, argc, argv, options, NULL, error) ||
	    !format_parse(format_name, FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV, &format, error) ||
	    !select_options_parse(select, error))
		return false;
	g_autoptr(Log) log = read_log(select, error);
	if (!log)
		return false;
	for (size_t i = 0; format == FORMAT_CSV && i < log->notes->len; i++)
		command_note(&command, "%s", (const char *)log->notes->pdata[i]);
	log_write(log, format, stdout);
	return true;
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	run(argc, argv, &error);
	return command_finish(&command, error);
}
