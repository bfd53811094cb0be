/* One event as formats without stacks see it: what each frame spent itself, and what it called. */
#pragma once

#include "tools/profile/symbols.h"

typedef struct {
	uint32_t caller;       /* a frame; NO_INDEX for the missing end of truncated stacks */
	uint32_t callee;       /* a symbol */
	uint32_t callee_frame; /* any one of its frames that this call led to */
	Weight weight;	       /* once for each time that a stack holds the call */
	Weight entered;	       /* only where the callee was not already on the stack */
} CallEdge;

typedef struct {
	Weight *self;  /* for each frame */
	GArray *edges; /* of CallEdge, ordered by caller and then callee */
} FrameGraph;

/* From the stacks and the imported call arcs alike. Inlined calls are no calls here. */
FrameGraph *frame_graph_new(Profile *profile, uint32_t event);
void frame_graph_free(FrameGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FrameGraph, frame_graph_free)

/* The ELF address of a frame's instruction: for a caller, of the last byte of its call. */
uint64_t profile_frame_address(const Profile *profile, uint32_t frame);
