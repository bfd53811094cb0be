/* tally annotate: shows samples beside source lines or instructions. */
#include "tools/cli/amount.h"
#include "tools/cli/progress.h"
#include "tools/profile/counters.h"
#include "tools/profile/notes.h"
#include "tools/profile/symbols.h"
#include "tools/select/reading.h"
#include "tools/views/annotate/annotated_tree.h"
#include "tools/views/annotate/layout.h"

enum {
	UNSET = INT_MIN,
	DEFAULT_LIMIT = 5,
	DEFAULT_CONTEXT = 4,
	LEAST_PERCENT = 1, /* for a function to count among the hottest */
};

static const Command command = {
	.name = "tally annotate",
	.usage = "[OPTION...] [SYMBOL]",
	.summary = "Shows the samples beside the source lines or instructions that they fell on,\n"
		   "and what each call cost.\n"
		   "SYMBOL is a name or a glob. Without it, you get the hottest few functions.",
	.examples = "  tally annotate\n"
		    "  tally annotate --source --assembly parse_line\n"
		    "  tally annotate --source-map /build/app=$HOME/app --output-dir annotated\n",
	.takes_operands = true,
};

typedef struct {
	int source, assembly, intel;
	int context, limit;
	char *output_directory;
	SourcePaths paths;
	GStrv symbols;
} Options;

static void options_clear(Options *options)
{
	g_free(options->output_directory);
	source_paths_clear(&options->paths);
	g_strfreev(options->symbols);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static const char *mistake_in(const Options *options)
{
	if (options->symbols && g_strv_length(options->symbols) > 1)
		return "give one SYMBOL, in quotes if it has spaces; a glob can match several";
	if (options->context != UNSET && options->context < 0)
		return "--context cannot be negative";
	if (options->limit != UNSET && options->limit < 0)
		return "--limit cannot be negative";
	if (options->output_directory && !*options->output_directory)
		return "--output-dir needs a directory";
	if (options->output_directory && options->assembly)
		return "--output-dir writes source files, so it does not go with --assembly";
	return NULL;
}

static bool parse(int argc, const char **argv, Options *options, SelectOptions *select,
		  GError **error)
{
	struct poptOption source_table[SOURCE_OPTION_TABLE_SIZE];
	source_paths_table(&options->paths, source_table);
	const struct poptOption table[] = {
		{ "source", 's', POPT_ARG_NONE, &options->source, 0,
		  "show source lines (the default, where there is source)", NULL },
		{ "assembly", 'a', POPT_ARG_NONE, &options->assembly, 0,
		  "show instructions; with --source, under their lines", NULL },
		{ "intel", 0, POPT_ARG_NONE, &options->intel, 0,
		  "write x86 in Intel's syntax, not AT&T's", NULL },
		{ "context", 0, POPT_ARG_INT, &options->context, 0,
		  "keep N lines around each that has samples", "N" },
		{ "limit", 'n', POPT_ARG_INT, &options->limit, 0,
		  "show at most N functions; 0 for all", "N" },
		{ "output-dir", 0, POPT_ARG_STRING, &options->output_directory, 0,
		  "write annotated copies of the source files under DIR", "DIR" },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, source_table, 0, "Finding source:", NULL },
		select_options_row(select, FROM_ANYWHERE),
		POPT_TABLEEND
	};
	if (!command_parse(&command, argc, argv, table, &options->symbols, error))
		return false;
	const char *mistake = mistake_in(options);
	if (mistake) {
		g_set_error_literal(error, USAGE_ERROR, 0, mistake);
		return false;
	}
	return source_paths_check(&options->paths, error) && select_options_parse(select, error);
}

static guint count_to_show(const GPtrArray *functions, const Profile *profile, const char *symbol,
			   int limit)
{
	if (limit != UNSET || symbol)
		return limit > 0 ? MIN((guint)limit, functions->len) : functions->len;
	guint count = 1;
	for (; count < MIN(DEFAULT_LIMIT, functions->len); count++) {
		const HotFunction *function = functions->pdata[count];
		if (percent_of(function->weights[0].value, profile->events[0].total.value) <
		    LEAST_PERCENT)
			break;
	}
	return count;
}

static void print_functions(Annotator *annotator, const GPtrArray *functions, const char *symbol,
			    const Options *options)
{
	uint32_t context = options->context == UNSET ? DEFAULT_CONTEXT : options->context;
	ListingOptions view = {
		.source = options->source,
		.assembly = options->assembly,
		.syntax = options->intel ? SYNTAX_INTEL : SYNTAX_ATT,
		.source_context = context,
		.assembly_context = symbol && options->context == UNSET ? CONTEXT_ALL : context,
	};
	Profile *profile = annotator_profile(annotator);
	g_autoptr(Terminal) terminal = terminal_open(stdout, true);
	guint count = count_to_show(functions, profile, symbol, options->limit);
	g_auto(Progress) progress = progress_start(terminal->width ? "Annotating" : NULL);
	for (guint i = 0; i < count; i++) {
		const HotFunction *function = functions->pdata[i];
		g_autoptr(Listing) listing = listing_of_function(annotator, function, &view);
		uint32_t symbol_index = profile_function_symbol(profile, function->function);
		g_autofree char *title = g_strdup_printf(
			"%s in %s", profile_symbol(profile, symbol_index).label,
			profile_frame_image(profile, function->frames[0].frame)->info.path);
		if (i > 0)
			fputc('\n', terminal->out);
		listing_print(listing, profile, title, terminal);
		progress_update(&progress, i + 1, count);
	}
}

static char *listing_as_text(const Listing *listing, const Profile *profile)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	listing_print(listing, profile, listing_line(listing, 0)->file, &(Terminal){ .out = out });
	fclose(out);
	return text;
}

static bool write_tree(Annotator *annotator, const GPtrArray *functions, const char *directory,
		       GError **error)
{
	g_autoptr(GPtrArray) listings = listings_of_files(annotator, functions);
	guint written = 0;
	for (guint i = 0; i < listings->len; i++) {
		const Listing *listing = listings->pdata[i];
		if (!sources_get(annotator_sources(annotator), listing_line(listing, 0)->file)
			     ->path)
			continue;
		g_autofree char *text = listing_as_text(listing, annotator_profile(annotator));
		if (!annotated_file_write(directory, annotator, listing, text, error))
			return false;
		written++;
	}
	if (written == 0) {
		g_set_error(
			error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			"found no source for any sample\nBuild with -g, and use --source-dir or "
			"--source-map if the source has moved.");
		return false;
	}
	command_note(&command, "wrote %u of %u source files under %s%s", written, listings->len,
		     directory, written < listings->len ? "; the others were not found" : "");
	return true;
}

static bool annotate(const Options *options, SelectOptions *select, GError **error)
{
	bool with_calls = !options->output_directory;
	Detail detail = { .flags = DETAIL_ADDRESSES | DETAIL_FOR_PEOPLE |
				   (with_calls ? DETAIL_STACKS : 0) };
	g_autoptr(Profile) profile = reading_profile(&command, select, detail, error);
	if (!profile)
		return false;
	profile_lead_with_sampled_event(profile);
	g_autoptr(Annotator) annotator =
		with_calls ? annotator_new_with_calls(profile, &options->paths)
			   : annotator_new(profile, &options->paths);
	const char *symbol = options->symbols ? options->symbols[0] : NULL;
	g_autoptr(GPtrArray) functions = annotator_functions(annotator, symbol);
	if (functions->len == 0) {
		if (symbol && profile->row_count)
			g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
				    "no sample fell in a function that matches '%s'\n"
				    "tally report --inclusive lists those that ran.",
				    symbol);
		else
			g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
				    "no samples are selected");
		return false;
	}
	g_autofree char *precision = profile_precision_text(profile);
	if (precision)
		command_note(&command, "%s", precision);
	if (options->output_directory)
		return write_tree(annotator, functions, options->output_directory, error);
	print_functions(annotator, functions, symbol, options);
	return true;
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(SelectOptions) select = select_options_new();
	g_auto(Options) options = { .context = UNSET, .limit = UNSET };
	if (parse(argc, argv, &options, select, &error))
		annotate(&options, select, &error);
	return command_finish(&command, error);
}
