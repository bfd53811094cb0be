/* tally list: lists the events that can be counted here. */
#include "tools/cli/command.h"
#include "tools/control/counting/event_listing.h"

static const Command command = {
	.name = "tally list",
	.usage = "[OPTION...] [PATTERN]",
	.summary = "Lists the events that can be counted here. PATTERN is part of a name, a glob,\n"
		   "or a kind: software, hardware, cache, pmu, cpu or tracepoint.",
	.examples = "  tally list\n"
		    "  tally list fault\n"
		    "  sudo tally list 'sched:*' --format json\n",
	.takes_operands = true,
};

static bool list(const ListOptions *options, GError **error)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	size_t matched = event_listing_print(options, notes);
	fflush(stdout);
	for (guint i = 0; i < notes->len; i++)
		command_note(&command, "%s", (char *)notes->pdata[i]);
	if (!matched)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "no event matches '%s'",
			    options->pattern);
	return matched > 0;
}

int main(int argc, const char **argv)
{
	int all = 0;
	g_autofree char *format = NULL;
	const struct poptOption table[] = {
		{ "all", 0, POPT_ARG_NONE, &all, 0, "also those that this machine cannot count",
		  NULL },
		{ "format", 0, POPT_ARG_STRING, &format, 0, "text or json", "FORMAT" },
		POPT_TABLEEND,
	};
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) operands = NULL;
	ListOptions options = { 0 };
	if (!command_parse(&command, argc, argv, table, &operands, &error) ||
	    !format_parse(format, FORMAT_TEXT | FORMAT_JSON, &options.format, &error))
		return command_finish(&command, error);
	options.pattern = operands[0] ? g_strstrip(operands[0]) : NULL;
	options.all = all;
	if (g_strv_length(operands) > 1)
		g_set_error(&error, USAGE_ERROR, 0, "give one pattern, in quotes if it has a *");
	else
		list(&options, &error);
	return command_finish(&command, error);
}
