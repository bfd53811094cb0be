#include "tools/fleet/fleet_options.h"

#include "tools/fleet/labels.h"

FleetOptions *fleet_options_new(const char *formats)
{
	FleetOptions *options = g_new0(FleetOptions, 1);
	options->selection = selection_new();
	const struct poptOption table[G_N_ELEMENTS(options->table)] = {
		{ "format", 0, POPT_ARG_STRING, &options->format, 0, formats, "FORMAT" },
		{ "output", 'o', POPT_ARG_STRING, &options->output, 0,
		  "write here instead of to stdout", "FILE" },
		{ "host", 0, POPT_ARG_ARGV, &options->hosts, 0, "only these hosts", "GLOB" },
		{ "label", 0, POPT_ARG_ARGV, &options->labels, 0,
		  "only samples that were pushed with this label", "KEY=VALUE" },
		selection_filter_options(options->selection),
		server_options_table(&options->server, "from"),
		POPT_TABLEEND,
	};
	memcpy(options->table, table, sizeof table);
	return options;
}

void fleet_options_free(FleetOptions *options)
{
	server_options_clear(&options->server);
	selection_free(options->selection);
	g_strfreev(options->hosts);
	g_strfreev(options->labels);
	g_free(options->format);
	g_free(options->output);
	g_free(options);
}

bool fleet_options_parse(FleetOptions *options, Question *question, GError **error)
{
	if (!selection_parse(options->selection, error) ||
	    !labels_parse(options->labels, "--label", error) ||
	    !server_options_parse(&options->server, error))
		return false;
	*question = (Question){ options->selection, options->selection->since,
				options->selection->until, options->hosts, options->labels };
	return true;
}
