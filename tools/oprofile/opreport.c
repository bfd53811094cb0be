#include "tools/cli/destination.h"
#include "tools/oprofile/old_report.h"
#include "tools/oprofile/old_text.h"
#include "tools/oprofile/spec_profile.h"

static const Command command = {
	.name = "opreport",
	.usage = "[OPTION...] [SPECIFICATION...]",
	.summary =
		"Reports in OProfile's layouts, from what operf, opcontrol or OProfile itself recorded.",
	.examples = "  opreport -l ./program\n"
		    "  opreport -cgf | gprof2dot -f oprofile | dot -Tsvg > calls.svg\n"
		    "  opreport -l { session:previous } { }\n",
	.takes_operands = true,
};

typedef struct {
	SessionOptions session;
	OldReport report;
	int symbols, calls, xml;
	char *sort, *output;
	GPtrArray *specs;
} Options;

static void options_clear(Options *options)
{
	session_options_clear(&options->session);
	symbol_options_clear(&options->report.symbols);
	g_array_unref(options->report.order);
	g_free(options->sort);
	g_free(options->output);
	g_clear_pointer(&options->specs, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse_order(Options *options, GError **error)
{
	const char *const keys[SORT_KEY_COUNT + 1] = { "sample", "app-name", "image",
						       "symbol", "debug",    "vma" };
	g_auto(GStrv) words = split_commas(options->sort);
	for (char **word = words; *word; word++) {
		int key = choose_word("--sort", *word, keys, error);
		if (key < 0)
			return false;
		g_array_append_vals(options->report.order, &(SortKey){ key }, 1);
	}
	return true;
}

static bool check_layout(Options *options, GError **error)
{
	const OldReport *report = &options->report;
	bool compares = options->specs->len > 1;
	if (options->xml)
		return refuse_option(error, "--xml", "use tally report --format json");
	if (options->calls && report->details)
		return usage_fail(error, "--callgraph and --details do not go together");
	if (compares && (options->calls || report->details))
		return usage_fail(error,
				  "a comparison is by symbol, without --callgraph or --details");
	options->symbols |= compares || report->details || report->debug_info ||
			    report->show_address || report->accumulated ||
			    *report->symbols.included || *report->symbols.excluded;
	return true;
}

static bool parse_options(int argc, const char **argv, Options *options, GError **error)
{
	OldReport *report = &options->report;
	const struct poptOption table[] = {
		{ "symbols", 'l', POPT_ARG_NONE, &options->symbols, 0, "a row for each symbol",
		  NULL },
		{ "details", 'd', POPT_ARG_NONE, &report->details, 0, "and one for each address",
		  NULL },
		{ "callgraph", 'c', POPT_ARG_NONE, &options->calls, 0,
		  "each symbol's callers and callees", NULL },
		{ "debug-info", 'g', POPT_ARG_NONE, &report->debug_info, 0, "show files and lines",
		  NULL },
		{ "show-address", 'w', POPT_ARG_NONE, &report->show_address, 0,
		  "show each symbol's address", NULL },
		{ "long-filenames", 'f', POPT_ARG_NONE, &report->long_filenames, 0,
		  "show whole paths", NULL },
		{ "accumulated", 'a', POPT_ARG_NONE, &report->accumulated, 0, "show running totals",
		  NULL },
		{ "global-percent", '%', POPT_ARG_NONE, &report->global_percent, 0,
		  "make all percentages those of the whole profile", NULL },
		{ "sort", 's', POPT_ARG_STRING, &options->sort, 0,
		  "by sample, app-name, image, symbol, debug or vma", "KEY,..." },
		{ "reverse-sort", 'r', POPT_ARG_NONE, &report->reverse, 0, "sort the other way",
		  NULL },
		{ "no-header", 'n', POPT_ARG_NONE, &report->no_header, 0, "leave out all headings",
		  NULL },
		{ "output-file", 'o', POPT_ARG_STRING, &options->output, 0, "write to this file",
		  "FILE" },
		{ "xml", 'X', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &options->xml, 0, NULL,
		  NULL },
		symbol_options_row(&report->symbols),
		session_options_row(&options->session),
		POPT_TABLEEND,
	};
	g_auto(GStrv) words = NULL;
	if (!old_command_parse(&command, argc, argv, table, &words, error))
		return false;
	options->specs = profile_specs_parse(words, error);
	return options->specs && symbol_options_parse(&report->symbols, error) &&
	       parse_order(options, error) && check_layout(options, error);
}

static Profile *open_profile(Options *options, size_t index, GError **error)
{
	OldReport *report = &options->report;
	g_autoptr(OldSession) session =
		spec_session_open(&command, &options->session, options->specs->pdata[index], error);
	if (!session)
		return NULL;
	if (!options->calls && options->specs->len == 1)
		report->separation = session->separation & ~report->symbols.merged;
	unsigned detail = DETAIL_EXECUTABLE | DETAIL_PID | classes_detail(report->separation);
	if (options->calls)
		detail |= DETAIL_STACKS;
	if (report->details || report->debug_info)
		detail |= DETAIL_ADDRESSES;
	return spec_session_load(session, detail, error);
}

static bool report(Options *options, GError **error)
{
	bool compares = options->specs->len > 1;
	g_autoptr(Profile) before = compares ? open_profile(options, 0, error) : NULL;
	if (compares && !before)
		return false;
	g_autoptr(Profile) profile = open_profile(options, compares ? 1 : 0, error);
	g_autoptr(Destination) destination =
		profile ? destination_open(options->output, error) : NULL;
	if (!destination)
		return false;

	if (!options->report.no_header)
		old_heading(profile, "", destination->out);
	if (options->calls)
		old_report_calls(&options->report, profile, destination->out);
	else if (options->symbols)
		old_report_symbols(&options->report, profile, before, destination->out);
	else
		old_report_images(&options->report, profile, destination->out);
	return destination_commit(destination, error);
}

int main(int argc, const char **argv)
{
	g_auto(Options) options = { .report.order = g_array_new(false, false, sizeof(SortKey)) };
	g_autoptr(GError) error = NULL;
	if (parse_options(argc, argv, &options, &error))
		report(&options, &error);
	return command_finish(&command, error);
}
