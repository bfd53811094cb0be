#include "tools/formats/export/frame_graph.h"

uint64_t profile_frame_address(const Profile *profile, uint32_t frame)
{
	const ProfileFrame *place = &profile->frames[frame];
	return profile_image_address(profile_frame_image(profile, frame),
				     place->offset - (place->is_return && place->offset));
}

static void add_edge(FrameGraph *graph, Profile *profile, uint32_t caller, uint32_t callee_frame,
		     Weight weight, bool recursive)
{
	CallEdge edge = { caller, profile_frame_symbol(profile, callee_frame), callee_frame, weight,
			  recursive ? (Weight){ 0 } : weight };
	if (weight.samples || weight.value)
		g_array_append_val(graph->edges, edge);
}

static bool is_recursive(const Profile *profile, const uint32_t *symbols, uint32_t node)
{
	for (uint32_t above = profile->nodes[node].parent; above != NO_INDEX;
	     above = profile->nodes[above].parent)
		if (symbols[above] == symbols[node])
			return true;
	return false;
}

static void add_stacks(FrameGraph *graph, Profile *profile, uint32_t event)
{
	g_autofree Weight *totals = g_new0(Weight, profile->node_count);
	g_autofree Weight *truncated = g_new0(Weight, profile->node_count);
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		if (row->event != event)
			continue;
		weight_add(&graph->self[profile->nodes[row->stack].frame], row->weight);
		weight_add(&totals[row->stack], row->weight);
		if (row->cut)
			weight_add(&truncated[row->stack], row->weight);
	}

	g_autofree uint32_t *symbols = g_new(uint32_t, profile->node_count);
	for (uint32_t i = 0; i < profile->node_count; i++)
		symbols[i] = profile_frame_symbol(profile, profile->nodes[i].frame);
	for (uint32_t i = profile->node_count; i-- > 0;) {
		const ProfileNode *node = &profile->nodes[i];
		if (node->parent == NO_INDEX) {
			add_edge(graph, profile, NO_INDEX, node->frame, truncated[i], false);
			continue;
		}
		add_edge(graph, profile, profile->nodes[node->parent].frame, node->frame, totals[i],
			 is_recursive(profile, symbols, i));
		weight_add(&totals[node->parent], totals[i]);
		weight_add(&truncated[node->parent], truncated[i]);
	}
}

static void add_arcs(FrameGraph *graph, Profile *profile, uint32_t event)
{
	for (uint32_t i = 0; i < profile->arc_count; i++) {
		const ProfileArc *arc = &profile->arcs[i];
		if (arc->event == event)
			add_edge(graph, profile, arc->caller, arc->callee, arc->weight,
				 profile_frame_symbol(profile, arc->caller) ==
					 profile_frame_symbol(profile, arc->callee));
	}
}

static int compare_edges(const void *first, const void *second)
{
	const CallEdge *a = first, *b = second;
	if (a->caller != b->caller)
		return a->caller < b->caller ? -1 : 1;
	return (a->callee > b->callee) - (a->callee < b->callee);
}

static void merge_edges(GArray *edges)
{
	g_array_sort(edges, compare_edges);
	CallEdge *all = (CallEdge *)edges->data;
	size_t kept = 0;
	for (size_t i = 0; i < edges->len; i++) {
		if (kept && compare_edges(&all[kept - 1], &all[i]) == 0) {
			weight_add(&all[kept - 1].weight, all[i].weight);
			weight_add(&all[kept - 1].entered, all[i].entered);
		} else {
			all[kept++] = all[i];
		}
	}
	g_array_set_size(edges, kept);
}

FrameGraph *frame_graph_new(Profile *profile, uint32_t event)
{
	FrameGraph *graph = g_new(FrameGraph, 1);
	graph->self = g_new0(Weight, profile->frame_count);
	graph->edges = g_array_new(false, false, sizeof(CallEdge));
	add_stacks(graph, profile, event);
	add_arcs(graph, profile, event);
	merge_edges(graph->edges);
	return graph;
}

void frame_graph_free(FrameGraph *graph)
{
	g_free(graph->self);
	g_array_unref(graph->edges);
	g_free(graph);
}
