#include "tools/cli/amount.h"
#include "tools/oprofile/old_listing.h"
#include "tools/oprofile/spec_profile.h"
#include "tools/views/annotate/annotated_tree.h"

static const Command command = {
	.name = "opannotate",
	.usage = "(--source | --assembly) [OPTION...] [SPECIFICATION...]",
	.summary = "Shows samples beside the source or the assembly, in OProfile's layout.",
	.examples = "  opannotate --source ./program\n"
		    "  opannotate --source --assembly --include-symbols parse ./program\n",
	.takes_operands = true,
};

typedef struct {
	SessionOptions session;
	SymbolOptions symbols;
	int source, assembly;
	char *output, *search, *include, *exclude, *objdump;
	char *command_line;
	GPtrArray *specs;
} Options;

static void options_clear(Options *options)
{
	session_options_clear(&options->session);
	symbol_options_clear(&options->symbols);
	char *strings[] = { options->output,  options->search,	options->include,
			    options->exclude, options->objdump, options->command_line };
	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
		g_free(strings[i]);
	g_clear_pointer(&options->specs, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse_options(int argc, const char **argv, Options *options, GError **error)
{
	const struct poptOption table[] = {
		{ "source", 's', POPT_ARG_NONE, &options->source, 0, "show the source", NULL },
		{ "assembly", 'a', POPT_ARG_NONE, &options->assembly, 0, "show the assembly",
		  NULL },
		{ "output-dir", 'o', POPT_ARG_STRING, &options->output, 0,
		  "write an annotated copy of each source file", "DIR" },
		{ "search-dirs", 'd', POPT_ARG_STRING, &options->search, 0,
		  "also look for sources here", "DIR,..." },
		IGNORED_OPTION("base-dirs", 'b', "DIR,..."),
		{ "include-file", 0, POPT_ARG_STRING, &options->include, 0,
		  "only these source files", "GLOB,..." },
		{ "exclude-file", 0, POPT_ARG_STRING, &options->exclude, 0,
		  "not these source files", "GLOB,..." },
		{ "objdump-params", 0, POPT_ARG_STRING, &options->objdump, 0,
		  "only -Mintel, for Intel's syntax", "WORDS" },
		symbol_options_row(&options->symbols),
		session_options_row(&options->session),
		POPT_TABLEEND,
	};
	options->command_line = g_strjoinv(" ", (char **)argv);
	g_auto(GStrv) words = NULL;
	if (!old_command_parse(&command, argc, argv, table, &words, error))
		return false;
	if (!options->source && !options->assembly)
		return usage_fail(error, "give --source, --assembly or both");
	if (options->output && options->assembly)
		return usage_fail(error, "--output-dir is for --source alone");
	if (options->objdump &&
	    !g_regex_match_simple("^ *(-M *|--disassembler-options[= ])intel *$", options->objdump,
				  0, 0))
		return refuse_option(error, "--objdump-params other than -Mintel",
				     "objdump is not used");
	options->specs = single_spec_parse(words, error);
	return options->specs && symbol_options_parse(&options->symbols, error);
}

static bool reaches_threshold(const OldListing *layout, const Weight *weights)
{
	const Profile *profile = annotator_profile(layout->annotator);
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (percent_of(weights[i].samples, profile->events[i].total.samples) >=
		    layout->symbols->threshold)
			return true;
	return false;
}

static bool is_listed(const char *globs, const char *path)
{
	g_auto(GStrv) list = split_commas(globs);
	return any_matches(list, path_matches, path);
}

static bool write_copy(const OldListing *layout, const Listing *listing, const char *directory,
		       GError **error)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	/* The comments come last, so that lines keep their numbers. */
	old_listing_source(layout, listing, out);
	old_listing_file_total(layout, listing, out);
	old_listing_heading(layout, out);
	fclose(out);
	return annotated_file_write(directory, layout->annotator, listing, text, error);
}

static bool write_sources(const Options *options, const OldListing *layout,
			  const GPtrArray *functions, GError **error)
{
	g_autoptr(GPtrArray) listings = listings_of_files(layout->annotator, functions);
	if (listings->len == 0) {
		g_set_error(
			error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			"no sampled code has line numbers\nBuild it with -g, or use --assembly.");
		return false;
	}
	if (!options->output)
		old_listing_heading(layout, stdout);
	for (size_t i = 0; i < listings->len; i++) {
		const Listing *listing = listings->pdata[i];
		const char *path = listing_line(listing, 0)->text;
		if (!reaches_threshold(layout, listing->weights) ||
		    is_listed(options->exclude, path) ||
		    (options->include && !is_listed(options->include, path)))
			continue;
		if (!options->output) {
			old_listing_file_total(layout, listing, stdout);
			old_listing_source(layout, listing, stdout);
		} else if (!write_copy(layout, listing, options->output, error)) {
			return false;
		}
	}
	return true;
}

static void write_assembly(const Options *options, const OldListing *layout,
			   const GPtrArray *functions)
{
	ListingOptions view = { options->source, true, options->objdump ? SYNTAX_INTEL : SYNTAX_ATT,
				CONTEXT_ALL, CONTEXT_ALL };
	old_listing_heading(layout, stdout);
	for (size_t i = 0; i < functions->len; i++) {
		const HotFunction *function = functions->pdata[i];
		if (!reaches_threshold(layout, function->weights))
			continue;
		g_autoptr(Listing) listing =
			listing_of_function(layout->annotator, function, &view);
		old_listing_assembly(layout, function, listing, stdout);
	}
}

static bool annotate(const Options *options, GError **error)
{
	g_autoptr(Profile) profile = spec_profile_open(
		&command, &options->session, options->specs->pdata[0], DETAIL_ADDRESSES, error);
	if (!profile)
		return false;
	g_auto(SourcePaths) paths = { .directories = split_commas(options->search) };
	g_autoptr(Annotator) annotator = annotator_new(profile, &paths);
	g_autoptr(GPtrArray) sampled = annotator_functions(annotator, NULL);
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	for (size_t i = 0; i < sampled->len; i++) {
		const char *name = symbol_options_name(
			&options->symbols, profile, ((HotFunction *)sampled->pdata[i])->function);
		if (symbol_options_allow(&options->symbols, name ? name : ""))
			g_ptr_array_add(functions, sampled->pdata[i]);
	}
	g_auto(OldListing) layout =
		old_listing_start(annotator, &options->symbols, options->command_line, functions);
	if (!options->assembly)
		return write_sources(options, &layout, functions, error);
	write_assembly(options, &layout, functions);
	return true;
}

int main(int argc, const char **argv)
{
	g_auto(Options) options = { 0 };
	g_autoptr(GError) error = NULL;
	if (parse_options(argc, argv, &options, &error))
		annotate(&options, &error);
	return command_finish(&command, error);
}
