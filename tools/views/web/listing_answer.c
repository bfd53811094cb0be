#include "tools/cli/json.h"
#include "tools/cli/printable.h"
#include "tools/profile/counters.h"
#include "tools/profile/symbols.h"
#include "tools/views/annotate/layout.h"
#include "tools/views/web/question.h"

#include <inttypes.h>

enum {
	MOST_FUNCTIONS = 5,
	SOURCE_CONTEXT = 8,
	/* A function with more bytes than this shows only the instructions around its samples. */
	LARGEST_WHOLE_FUNCTION = 16 << 10,
	ASSEMBLY_CONTEXT = 16,
};

static const char *const kind_names[] = {
	[LINE_FILE] = "file", [LINE_SOURCE] = "source",	  [LINE_INSTRUCTION] = "instruction",
	[LINE_GAP] = "gap",   [LINE_WARNING] = "warning",
};

static char *place_of(const Line *line)
{
	if (line->kind == LINE_INSTRUCTION)
		return g_strdup_printf("%" PRIx64, line->address);
	return line->kind == LINE_SOURCE && line->number ? g_strdup_printf("%u", line->number)
							 : g_strdup("");
}

static json_object *describe_line(const Line *line)
{
	g_autofree char *place = place_of(line);
	g_autofree char *text = line->kind == LINE_INSTRUCTION
					? instruction_text(line)
					: source_as_printable(line->text ?: "");
	json_object *object = json_object_new_object();
	json_set_text(object, "kind", kind_names[line->kind]);
	json_set_text(object, "place", place);
	json_set_text(object, "text", text);
	json_set_count(object, "self", line->weights ? line->weights[0].value : 0);
	json_set_count(object, "inlined", line->inlined);
	json_set_count(object, "total", line->total);
	return object;
}

static json_object *describe_function(Annotator *annotator, const HotFunction *function,
				      bool assembly)
{
	Profile *profile = annotator_profile(annotator);
	const ProfileFunction *code = &profile->functions[function->function];
	ListingOptions options = {
		.source = assembly,
		.assembly = assembly,
		.source_context = SOURCE_CONTEXT,
		.assembly_context =
			code->range.size > LARGEST_WHOLE_FUNCTION ? ASSEMBLY_CONTEXT : CONTEXT_ALL,
	};
	g_autoptr(Listing) listing = listing_of_function(annotator, function, &options);
	Symbol symbol =
		profile_symbol(profile, profile_function_symbol(profile, function->function));
	g_autofree char *name = text_as_printable(symbol.label);
	g_autofree char *image = text_as_printable(profile->images[code->image].info.path);

	json_object *object = json_object_new_object();
	json_set_text(object, "name", name);
	json_set_text(object, "image", image);
	json_set_count(object, "self", listing->weights[0].value);
	json_set_count(object, "total", listing->total);
	json_object *lines = json_set_array(object, "lines");
	for (guint i = 0; i < listing->lines->len; i++)
		json_object_array_add(lines, describe_line(listing_line(listing, i)));
	return object;
}

/* A pattern also finds namesakes in other scopes and files, which the page did not ask for. */
static GPtrArray *find_functions(Annotator *annotator, const char *name)
{
	Profile *profile = annotator_profile(annotator);
	g_autoptr(GPtrArray) matching = annotator_functions(annotator, name);
	g_autoptr(GPtrArray) exact = g_ptr_array_new();
	for (guint i = 0; i < matching->len; i++) {
		const HotFunction *function = matching->pdata[i];
		uint32_t symbol = profile_function_symbol(profile, function->function);
		if (g_str_equal(profile_symbol(profile, symbol).label, name))
			g_ptr_array_add(exact, matching->pdata[i]);
	}
	return g_ptr_array_ref(exact->len ? exact : matching);
}

bool listing_answer(const Question *question, FILE *out, GError **error)
{
	g_autofree char *symbol = NULL;
	int assembly = 0;
	const struct poptOption table[] = {
		{ .longName = "symbol", .argInfo = POPT_ARG_STRING, .arg = &symbol },
		{ .longName = "assembly", .argInfo = POPT_ARG_NONE, .arg = &assembly },
		POPT_TABLEEND,
	};
	g_autoptr(SelectOptions) options = question_parse(question, table, error);
	if (!options)
		return false;
	if (!symbol) {
		g_set_error(error, USAGE_ERROR, 0, "a listing needs a symbol");
		return false;
	}
	Query query = select_options_query(
		options, (Detail){ .flags = DETAIL_ADDRESSES | DETAIL_STACKS | DETAIL_FOR_PEOPLE });
	g_autoptr(Profile) profile =
		question_ask(question, question->site->store, options, &query, error);
	if (!profile)
		return false;
	profile_lead_with_sampled_event(profile);
	g_autoptr(Annotator) annotator = annotator_new_with_calls(profile, question->site->sources);
	g_autoptr(GPtrArray) functions = find_functions(annotator, symbol);

	g_autoptr(json_object) document = json_document_new();
	json_set_text(document, "unit", profile->event_count ? profile->events[0].unit : NULL);
	json_set(document, "estimated", json_object_new_boolean(profile->precision.estimated));
	json_set_count(document, "count", functions->len);
	json_object *list = json_set_array(document, "functions");
	for (guint i = 0; i < MIN(functions->len, MOST_FUNCTIONS); i++)
		json_object_array_add(list,
				      describe_function(annotator, functions->pdata[i], assembly));
	fputs(json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN), out);
	return true;
}
