#include "tools/views/annotate/annotator.h"

#include "tools/profile/symbols.h"
#include "tools/profile/waiting.h"

struct Annotator {
	Profile *profile;
	Sources *sources;
	CallCosts *costs;      /* or NULL */
	Weight *frame_weights; /* by frame, then event */
	Weight *function_weights;
	GArray *frames;	   /* of HotFrame, by function and offset */
	GArray *functions; /* of HotFunction, the hottest first */
};

static int by_function_and_offset(gconstpointer a, gconstpointer b, gpointer data)
{
	const Profile *profile = data;
	const ProfileFrame *left = &profile->frames[((const HotFrame *)a)->frame];
	const ProfileFrame *right = &profile->frames[((const HotFrame *)b)->frame];
	if (left->function != right->function)
		return left->function < right->function ? -1 : 1;
	return (left->offset > right->offset) - (left->offset < right->offset);
}

int weights_compare(const Weight *left, const Weight *right, uint32_t event_count)
{
	for (uint32_t event = 0; event < event_count; event++)
		if (left[event].value != right[event].value)
			return left[event].value > right[event].value ? -1 : 1;
	return 0;
}

static int hottest_first(gconstpointer a, gconstpointer b, gpointer data)
{
	const HotFunction *left = a, *right = b;
	return weights_compare(left->weights, right->weights, ((const Profile *)data)->event_count);
}

static void list_frame(Annotator *annotator, uint32_t frame, bool *listed)
{
	size_t events = annotator->profile->event_count;
	HotFrame hot = { frame, &annotator->frame_weights[frame * events] };
	g_array_append_val(annotator->frames, hot);
	listed[frame] = true;
}

static void gather_frames(Annotator *annotator)
{
	Profile *profile = annotator->profile;
	size_t events = profile->event_count;
	g_autofree bool *listed = g_new0(bool, profile->frame_count);
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		uint32_t frame = profile_row_frame(profile, row);
		uint32_t function = profile->frames[frame].function;
		weight_add(&annotator->frame_weights[frame * events + row->event], row->weight);
		weight_add(&annotator->function_weights[function * events + row->event],
			   row->weight);
		if (!listed[frame])
			list_frame(annotator, frame, listed);
	}
	for (uint32_t i = 0; annotator->costs && i < profile->node_count; i++) {
		uint32_t frame = profile->nodes[i].frame;
		if (!listed[frame] &&
		    call_costs_of_function(annotator->costs, profile->frames[frame].function))
			list_frame(annotator, frame, listed);
	}
	g_array_sort_with_data(annotator->frames, by_function_and_offset, profile);
}

static void gather_functions(Annotator *annotator)
{
	Profile *profile = annotator->profile;
	const HotFrame *frames = (const HotFrame *)annotator->frames->data;
	for (guint first = 0, end = 0; first < annotator->frames->len; first = end) {
		uint32_t function = profile->frames[frames[first].frame].function;
		while (end < annotator->frames->len &&
		       profile->frames[frames[end].frame].function == function)
			end++;
		HotFunction hot = {
			function,
			&annotator->function_weights[(size_t)function * profile->event_count],
			&frames[first], end - first
		};
		g_array_append_val(annotator->functions, hot);
	}
	g_array_sort_with_data(annotator->functions, hottest_first, profile);
}

static Annotator *build(Profile *profile, const SourcePaths *paths, CallCosts *costs)
{
	size_t events = profile->event_count;
	Annotator *annotator = g_new(Annotator, 1);
	*annotator = (Annotator){
		.profile = profile,
		.sources = sources_new(paths),
		.costs = costs,
		.frame_weights = g_new0(Weight, profile->frame_count * events),
		.function_weights = g_new0(Weight, profile->function_count * events),
		.frames = g_array_new(false, false, sizeof(HotFrame)),
		.functions = g_array_new(false, false, sizeof(HotFunction)),
	};
	gather_frames(annotator);
	gather_functions(annotator);
	return annotator;
}

Annotator *annotator_new(Profile *profile, const SourcePaths *paths)
{
	return build(profile, paths, NULL);
}

Annotator *annotator_new_with_calls(Profile *profile, const SourcePaths *paths)
{
	return build(profile, paths, call_costs_new(profile));
}

void annotator_free(Annotator *annotator)
{
	g_clear_pointer(&annotator->costs, call_costs_free);
	sources_free(annotator->sources);
	g_free(annotator->frame_weights);
	g_free(annotator->function_weights);
	g_array_unref(annotator->frames);
	g_array_unref(annotator->functions);
	g_free(annotator);
}

Profile *annotator_profile(const Annotator *annotator)
{
	return annotator->profile;
}

Sources *annotator_sources(const Annotator *annotator)
{
	return annotator->sources;
}

const CallCosts *annotator_costs(const Annotator *annotator, const HotFunction *function)
{
	const CallCosts *costs = annotator->costs;
	return costs && call_costs_are_notable(costs, function->function) ? costs : NULL;
}

bool weights_are_empty(const Weight *weights, uint32_t event_count)
{
	for (uint32_t event = 0; event < event_count; event++)
		if (weights[event].samples || weights[event].value)
			return false;
	return true;
}

static bool has_name(Profile *profile, const HotFunction *function, const char *pattern)
{
	if (!pattern)
		return !weights_are_empty(function->weights, profile->event_count);
	uint32_t symbol = profile_function_symbol(profile, function->function);
	return symbol_is_named_by(profile_symbol(profile, symbol), pattern);
}

static bool inlines_name(Profile *profile, const HotFunction *function, const char *pattern)
{
	for (size_t i = 0; i < function->frame_count; i++) {
		size_t count;
		const Call *calls = profile_frame_calls(profile, function->frames[i].frame, &count);
		for (size_t level = 1; level < count; level++)
			if (symbol_matches(pattern, calls[level].name))
				return true;
	}
	return false;
}

GPtrArray *annotator_functions(Annotator *annotator, const char *pattern)
{
	bool (*const tests[])(Profile *, const HotFunction *, const char *) = { has_name,
										inlines_name };
	GPtrArray *found = g_ptr_array_new();
	for (size_t test = 0; test < (pattern ? G_N_ELEMENTS(tests) : 1) && found->len == 0;
	     test++) {
		for (guint i = 0; i < annotator->functions->len; i++) {
			HotFunction *function =
				&g_array_index(annotator->functions, HotFunction, i);
			if (tests[test](annotator->profile, function, pattern))
				g_ptr_array_add(found, function);
		}
	}
	return found;
}
