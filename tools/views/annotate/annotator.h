/* A profile's samples, found by the function or source file that they fell in. */
#pragma once

#include "tools/views/annotate/call_costs.h"
#include "tools/views/annotate/sources.h"

typedef struct Annotator Annotator;

/* Every `weights` here has an entry for each of the profile's events. */
typedef struct {
	uint32_t frame;
	const Weight *weights;
} HotFrame;

typedef struct {
	uint32_t function;
	const Weight *weights;
	const HotFrame *frames; /* in the order of their offsets */
	size_t frame_count;
} HotFunction;

/* The profile needs DETAIL_ADDRESSES. It and `paths` (or NULL) must outlive the annotator. */
Annotator *annotator_new(Profile *profile, const SourcePaths *paths);
/* The same, but it also knows call sites and their costs. The profile needs DETAIL_STACKS too. */
Annotator *annotator_new_with_calls(Profile *profile, const SourcePaths *paths);
void annotator_free(Annotator *annotator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotator, annotator_free)

Profile *annotator_profile(const Annotator *annotator);
Sources *annotator_sources(const Annotator *annotator);
/*
 * NULL unless annotator_new_with_calls() made the annotator, and NULL for a function whose callees
 * took next to none of its time.
 */
const CallCosts *annotator_costs(const Annotator *annotator, const HotFunction *function);

/*
 * The functions that were running in a sample, the hottest first: an array of HotFunction pointers.
 * With a `pattern`, it holds the functions whose names symbol_matches(), even those that only
 * called others. If no name matches, it holds those with samples in an inlined function that
 * matches.
 */
GPtrArray *annotator_functions(Annotator *annotator, const char *pattern);

/* Sorts the larger weights first, by the first event in which they differ. */
int weights_compare(const Weight *left, const Weight *right, uint32_t event_count);
bool weights_are_empty(const Weight *weights, uint32_t event_count);
