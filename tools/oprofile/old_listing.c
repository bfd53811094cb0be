#include "tools/oprofile/old_listing.h"

#include "tools/cli/printable.h"
#include "tools/oprofile/old_text.h"
#include "tools/profile/builder.h"

#include <inttypes.h>

enum {
	COUNTS_WIDTH = 14
};

/* The samples and share of each event; as many spaces if `weights` is NULL. */
static char *counts_text(const Profile *profile, const Weight *weights)
{
	GString *text = g_string_new(NULL);
	for (uint32_t i = 0; i < profile->event_count; i++) {
		if (weights)
			g_string_append_printf(
				text, "%6" PRIu64 " %s ", weights[i].samples,
				old_percent(weights[i].samples, profile->events[i].total.samples)
					.text);
		else
			g_string_append_printf(text, "%*s ", COUNTS_WIDTH, "");
	}
	return g_string_free(text, false);
}

static char *function_name(const OldListing *layout, const HotFunction *function)
{
	Profile *profile = annotator_profile(layout->annotator);
	const char *name = symbol_options_name(layout->symbols, profile, function->function);
	return text_as_printable(name ? name : profile_function_name(profile, function->function));
}

static char *total_comment(const OldListing *layout, const HotFunction *function)
{
	g_autofree char *name = function_name(layout, function);
	g_autofree char *counts =
		counts_text(annotator_profile(layout->annotator), function->weights);
	return g_strdup_printf(" /* %s total: %s*/", name, counts);
}

static char *line_key(const char *file, uint32_t line)
{
	return g_strdup_printf("%u %s", line, file);
}

OldListing old_listing_start(Annotator *annotator, const SymbolOptions *symbols,
			     const char *command_line, const GPtrArray *functions)
{
	OldListing layout = { annotator, symbols, command_line,
			      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
	Profile *profile = annotator_profile(annotator);
	for (size_t i = 0; i < functions->len; i++) {
		const HotFunction *function = functions->pdata[i];
		uint32_t entry = profile_add_frame(
			profile, function->function,
			profile->functions[function->function].range.start, false);
		size_t count;
		const Call *call = profile_frame_calls(profile, entry, &count);
		if (!call->file)
			continue;
		char *key = line_key(call->file, call->start_line ?: call->line);
		g_autofree char *comment = total_comment(&layout, function);
		const char *others = g_hash_table_lookup(layout.starts, key);
		g_hash_table_insert(layout.starts, key,
				    g_strconcat(others ? others : "", comment, NULL));
	}
	return layout;
}

void old_listing_clear(OldListing *layout)
{
	g_hash_table_unref(layout->starts);
}

void old_listing_heading(const OldListing *layout, FILE *out)
{
	fputs("/* \n * Command line: ", out);
	put_printable(layout->command_line, out);
	fputs("\n * \n", out);
	old_heading(annotator_profile(layout->annotator), " * ", out);
	fputs(" */\n", out);
}

void old_listing_file_total(const OldListing *layout, const Listing *listing, FILE *out)
{
	g_autofree char *counts =
		counts_text(annotator_profile(layout->annotator), listing->weights);
	fputs("/* \n * Total samples for file : \"", out);
	put_printable(listing_line(listing, 0)->text, out);
	fprintf(out, "\"\n * \n * %s\n */\n\n\n", g_strchomp(counts));
}

/* Tabs stay, so that the source keeps its shape. */
static void put_code(const char *text, FILE *out)
{
	g_auto(GStrv) parts = g_strsplit(text ? text : "", "\t", -1);
	for (char **part = parts; *part; part++) {
		fputs(part == parts ? "" : "\t", out);
		put_printable(*part, out);
	}
}

static void put_line(const OldListing *layout, const Line *line, const char *comment, FILE *out)
{
	if (line->kind == LINE_FILE || line->kind == LINE_GAP)
		return;
	g_autofree char *counts = counts_text(annotator_profile(layout->annotator), line->weights);
	fprintf(out, "%s:", counts);
	if (line->kind == LINE_INSTRUCTION)
		fprintf(out, "%8" PRIx64 ":\t", line->address);
	fputs(line->kind == LINE_WARNING ? "/* " : "", out);
	put_code(line->text, out);
	fprintf(out, "%s%s\n", line->kind == LINE_WARNING ? " */" : "", comment ? comment : "");
}

void old_listing_source(const OldListing *layout, const Listing *listing, FILE *out)
{
	for (size_t i = 0; i < listing->lines->len; i++) {
		const Line *line = listing_line(listing, i);
		g_autofree char *key = line_key(listing_line(listing, 0)->text, line->number);
		put_line(layout, line, g_hash_table_lookup(layout->starts, key), out);
	}
}

void old_listing_assembly(const OldListing *layout, const HotFunction *function,
			  const Listing *listing, FILE *out)
{
	const Profile *profile = annotator_profile(layout->annotator);
	const ProfileFunction *code = &profile->functions[function->function];
	g_autofree char *name = function_name(layout, function);
	g_autofree char *comment = total_comment(layout, function);
	put_line(layout, &(Line){ LINE_SOURCE, .text = "" }, NULL, out);
	fprintf(out, "%016" PRIx64 " <%s>:%s\n",
		profile_image_address(&profile->images[code->image], code->range.start), name,
		comment);
	for (size_t i = 0; i < listing->lines->len; i++)
		put_line(layout, listing_line(listing, i), NULL, out);
}
