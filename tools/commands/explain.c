/* tally explain: says what was unusual in a range of time. */
#include "tools/views/explain/explain.h"
#include "tools/select/reading.h"
#include "tools/select/values.h"

static const Command command = {
	.name = "tally explain",
	.usage = "[OPTION...]",
	.summary = "Says what was unusual: when, in which service, and in which function.",
	.examples = "  tally explain --daemon --since yesterday\n"
		    "  tally explain --daemon --at 03:12\n",
};

/* Parses --at as if it were --since, and puts the right flag in any error. */
static bool parse_moment(const char *typed, Selection *moment, GError **error)
{
	g_autoptr(GError) mistake = NULL;
	if (!typed || range_parse("--", typed, NULL, moment, &mistake))
		return true;
	g_autoptr(GString) message = g_string_new(mistake->message);
	g_string_replace(message, "--since", "--at", 1);
	g_set_error_literal(error, USAGE_ERROR, 0, message->str);
	return false;
}

static bool check_selection(const Selection *selection, const char *at, GError **error)
{
	const char *mistake = NULL;
	if (selection->events)
		mistake = "--event does not apply: CPU time, waits and memory are all looked at";
	else if (at && selection_has_range(selection))
		mistake = "give --at, or --since and --until, not both";
	if (mistake)
		g_set_error_literal(error, USAGE_ERROR, 0, mistake);
	return !mistake;
}

static bool find(SelectOptions *select, Selection *moment, Explanation *explanation, GError **error)
{
	g_autofree char *place = select_options_place_text(select);
	if (!reading_choose(&command, select, error))
		return false;
	g_autoptr(QueryStore) store = query_store_open(&select->location, error);
	if (!store || !query_store_settle_times(store, &select->selection, error) ||
	    !query_store_settle_times(store, moment, error))
		return false;
	g_auto(Progress) progress = progress_start("Reading samples");
	ProgressCallback on_progress = reading_progress_callback(&progress);
	Inquiry inquiry = { store, &on_progress, select_options_query(select, (Detail){ 0 }),
			    .place = place };
	return explain(inquiry, moment->since, explanation, error);
}

static bool run(int argc, const char **argv, GError **error)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autofree char *format_name = NULL;
	g_autofree char *at = NULL;
	const struct poptOption options[] = {
		{ "at", 0, POPT_ARG_STRING, &at, 0,
		  "only what went on within a minute of this time", "TIME" },
		{ "format", 0, POPT_ARG_STRING, &format_name, 0, "text or json", "FORMAT" },
		select_options_row(select, FROM_ANYWHERE),
		POPT_TABLEEND,
	};
	Format format;
	Selection moment = { .since = NO_MOMENT, .until = INT64_MAX };
	g_auto(Explanation) explanation = { 0 };
	if (!command_parse(&command, argc, argv, options, NULL, error) ||
	    !format_parse(format_name, FORMAT_TEXT | FORMAT_JSON, &format, error) ||
	    !select_options_parse(select, error) || !parse_moment(at, &moment, error) ||
	    !check_selection(&select->selection, at, error) ||
	    !find(select, &moment, &explanation, error))
		return false;
	explanation_write(&explanation, format, stdout);
	return true;
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	run(argc, argv, &error);
	return command_finish(&command, error);
}
