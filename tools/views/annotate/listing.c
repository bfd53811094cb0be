#include "tools/debuginfo/kept_builds.h"
#include "tools/profile/symbols.h"
#include "tools/views/annotate/listing_parts.h"

enum {
	STRING_BLOCK_SIZE = 4096
};

Listing *listing_new(uint32_t event_count)
{
	Listing *listing = g_new(Listing, 1);
	*listing = (Listing){ .lines = g_array_new(false, false, sizeof(Line)),
			      .weights = g_new0(Weight, event_count),
			      .event_count = event_count,
			      .strings = g_string_chunk_new(STRING_BLOCK_SIZE),
			      .owned = g_ptr_array_new_with_free_func(g_free) };
	g_ptr_array_add(listing->owned, listing->weights);
	return listing;
}

void listing_free(Listing *listing)
{
	g_array_unref(listing->lines);
	g_string_chunk_free(listing->strings);
	g_ptr_array_unref(listing->owned);
	g_free(listing);
}

void listing_add(Listing *listing, Line line)
{
	line.text = g_string_chunk_insert(listing->strings, line.text ? line.text : "");
	g_array_append_val(listing->lines, line);
}

void listing_warn(Listing *listing, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	listing_add(listing, (Line){ .kind = LINE_WARNING, .text = text });
}

void listing_sum(Listing *listing, Weight **sum, const Weight *weights)
{
	if (!*sum) {
		*sum = g_new0(Weight, listing->event_count);
		g_ptr_array_add(listing->owned, *sum);
	}
	for (uint32_t event = 0; event < listing->event_count; event++)
		weight_add(&(*sum)[event], weights[event]);
}

static bool have_same_lines(const SourceFile *a, const SourceFile *b)
{
	for (uint32_t number = 1; number <= MAX(a->lines->len, b->lines->len); number++)
		if (!g_str_equal(source_file_line(a, number), source_file_line(b, number)))
			return false;
	return true;
}

const SourceFile *listing_find_source(Listing *listing, Annotator *annotator, const char *path,
				      const ProfileImage *image)
{
	Sources *sources = annotator_sources(annotator);
	int64_t sampled_from = annotator_profile(annotator)->start / NS_PER_SECOND;
	const SourceFile *source = sources_get(sources, path);
	g_autofree char *kept_path = source->path ? kept_source_path(&image->info, path) : NULL;
	const SourceFile *kept = kept_path ? sources_get(sources, kept_path) : NULL;
	if (kept && kept->path && have_same_lines(source, kept))
		return source;
	if (kept && kept->path) {
		listing_warn(listing,
			     "This source is newer than %s, so a copy from the time of "
			     "the recording is shown.",
			     image->name);
		return kept;
	}
	if (!source->path)
		listing_warn(listing, "No source: %s.", source->problem);
	else if (image->info.mtime && source->mtime > image->info.mtime)
		listing_warn(listing, "This source is newer than %s, so its lines may have moved.",
			     image->name);
	else if (image->info.kind == IMAGE_RUNTIME && sampled_from && source->mtime > sampled_from)
		listing_warn(listing, "This source was changed after sampling began, so its lines "
				      "may have moved.");
	return source;
}

static bool has_readable_source(Annotator *annotator, const HotFunction *function)
{
	for (size_t i = 0; i < function->frame_count; i++) {
		size_t count;
		const Call *calls = profile_frame_calls(annotator_profile(annotator),
							function->frames[i].frame, &count);
		if (calls[0].file && sources_get(annotator_sources(annotator), calls[0].file)->path)
			return true;
	}
	return false;
}

static Listing *list_function(Annotator *annotator, const HotFunction *function,
			      const ListingOptions *options)
{
	Profile *profile = annotator_profile(annotator);
	Listing *listing = listing_new(profile->event_count);
	listing_sum(listing, &listing->weights, function->weights);

	ListingOptions chosen = *options;
	const ProfileImage *image = profile_frame_image(profile, function->frames[0].frame);
	if (image->info.kind == IMAGE_RUNTIME) {
		if (chosen.assembly)
			listing_warn(listing, "No assembly: this function is interpreted. With "
					      "--native, the interpreter's own can be annotated.");
		if (!listing_add_source(listing, annotator, function, chosen.source_context))
			listing_warn(listing, "The runtime gave no line numbers for it.");
		return listing;
	}
	if (!chosen.source && !chosen.assembly) {
		chosen.source = true;
		chosen.assembly = !has_readable_source(annotator, function);
	}
	if (chosen.assembly) {
		listing_add_assembly(listing, annotator, function, &chosen);
	} else if (!listing_add_source(listing, annotator, function, chosen.source_context)) {
		listing_warn(
			listing,
			"No line numbers for %s. Build it with -g, install its debug package, or "
			"see the assembly.",
			image->name);
	}
	return listing;
}

Listing *listing_of_function(Annotator *annotator, const HotFunction *function,
			     const ListingOptions *options)
{
	/* Where calls cost nothing worth showing, the places that made them are left out. */
	const CallCosts *costs = annotator_costs(annotator, function);
	uint32_t events = annotator_profile(annotator)->event_count;
	g_autofree HotFrame *frames = g_new(HotFrame, function->frame_count);
	HotFunction shown = { function->function, function->weights, frames, 0 };
	for (const HotFrame *hot = function->frames; hot < function->frames + function->frame_count;
	     hot++)
		if (!weights_are_empty(hot->weights, events) ||
		    (costs && call_costs_of_frame(costs, hot->frame)))
			frames[shown.frame_count++] = *hot;
	Listing *listing = list_function(annotator, &shown, options);
	listing->total = costs ? call_costs_of_function(costs, function->function) : 0;
	return listing;
}
