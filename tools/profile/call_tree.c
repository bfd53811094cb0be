#include "tools/profile/call_tree.h"

#include "tools/profile/intern_table.h"

/*
 * To prune, a first pass adds each path's value to a counter for each of its prefixes, found by
 * their hash. Prefixes share counters, so a counter is never less than the node's total, and where
 * it is below the threshold the second pass can stop.
 */
enum {
	COUNTER_BITS = 19
};

typedef struct {
	const TreePlan *plan;
	CallPath path;
	uint64_t *counters; /* NULL if nothing is pruned */
	uint64_t least;
	InternTable nodes;
	bool pruned;
} TreeBuilder;

static void tree_builder_clear(TreeBuilder *builder)
{
	call_path_clear(&builder->path);
	g_free(builder->counters);
	intern_table_clear(&builder->nodes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TreeBuilder, tree_builder_clear)

static uint64_t *next_counter(const TreeBuilder *builder, uint64_t *hash, uint32_t step)
{
	*hash = ((*hash ^ *hash >> 29) + step + 1) * 0x9e3779b97f4a7c15;
	return &builder->counters[*hash >> (64 - COUNTER_BITS)];
}

static void count_paths(TreeBuilder *builder)
{
	const TreePlan *plan = builder->plan;
	CallPath *path = &builder->path;
	builder->counters = g_new0(uint64_t, 1 << COUNTER_BITS);
	uint64_t whole = 0;
	for (size_t i = 0; i < plan->path_count; i++) {
		if (!plan->fill_path(plan->data, i, path))
			continue;
		whole += path->weight.value;
		uint64_t hash = 0;
		for (size_t at = 0; at < path->count; at++)
			*next_counter(builder, &hash, path->steps[at]) += path->weight.value;
	}
	double share = plan->least_percent / 100;
	builder->least = share < 1 ? (uint64_t)((double)whole * share) : whole;
}

static CallNode *node_at(const TreeBuilder *builder, uint32_t node)
{
	return (CallNode *)builder->nodes.items + node;
}

/* False if the tree would have more than most_nodes. */
static bool add_path(TreeBuilder *builder, PathEnd *end)
{
	const CallPath *path = &builder->path;
	*end = (PathEnd){ 0, 0 };
	weight_add(&node_at(builder, 0)->total, path->weight);
	uint64_t hash = 0;
	for (size_t at = 0; at < path->count; at++) {
		if (builder->counters &&
		    *next_counter(builder, &hash, path->steps[at]) < builder->least) {
			builder->pruned = true;
			break;
		}
		if (builder->nodes.count >= builder->plan->most_nodes)
			return false;
		end->last = intern_table_add(&builder->nodes,
					     (uint32_t[]){ path->steps[at], end->last });
		CallNode *node = node_at(builder, end->last);
		weight_add(&node->total, path->weight);
		if (at == path->self) {
			weight_add(&node->self, path->weight);
			end->self = end->last;
		}
	}
	return true;
}

static int compare_siblings(const void *left, const void *right, void *data)
{
	const TreeBuilder *builder = data;
	return builder->plan->compare(builder->plan->data,
				      node_at(builder, *(const uint32_t *)left),
				      node_at(builder, *(const uint32_t *)right));
}

static void link_in_order(TreeBuilder *builder)
{
	CallNode *nodes = builder->nodes.items;
	uint32_t count = builder->nodes.count;
	for (uint32_t node = 0; node < count; node++)
		nodes[node].first_child = nodes[node].next_sibling = NO_INDEX;
	for (uint32_t node = count - 1; node > 0; node--) {
		nodes[node].next_sibling = nodes[nodes[node].parent].first_child;
		nodes[nodes[node].parent].first_child = node;
	}
	g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	for (uint32_t node = 0; node < count; node++) {
		uint32_t *link = &nodes[node].first_child;
		if (*link == NO_INDEX || nodes[*link].next_sibling == NO_INDEX)
			continue;
		g_array_set_size(children, 0);
		for (uint32_t child = *link; child != NO_INDEX; child = nodes[child].next_sibling)
			g_array_append_val(children, child);
		g_array_sort_with_data(children, compare_siblings, builder);
		for (size_t i = 0; i < children->len; i++) {
			*link = g_array_index(children, uint32_t, i);
			link = &nodes[*link].next_sibling;
		}
		*link = NO_INDEX;
	}
}

/* Where each node comes in preorder. */
static uint32_t *preorder_places(const CallTree *tree)
{
	const CallNode *nodes = tree->nodes;
	uint32_t *places = g_new0(uint32_t, tree->count);
	for (uint32_t place = 1, node = 0; place < tree->count; place++) {
		uint32_t next = nodes[node].first_child;
		for (; next == NO_INDEX; node = nodes[node].parent)
			next = nodes[node].next_sibling;
		places[node = next] = place;
	}
	return places;
}

static void renumber(uint32_t *node, const uint32_t *places)
{
	*node = *node == NO_INDEX ? NO_INDEX : places[*node];
}

static void put_in_preorder(CallTree *tree, const TreePlan *plan)
{
	g_autofree uint32_t *places = preorder_places(tree);
	for (size_t i = 0; plan->ends && i < plan->path_count; i++) {
		renumber(&plan->ends[i].last, places);
		renumber(&plan->ends[i].self, places);
	}
	for (CallNode *node = tree->nodes; node < tree->nodes + tree->count; node++) {
		renumber(&node->parent, places);
		renumber(&node->first_child, places);
		renumber(&node->next_sibling, places);
	}
	for (uint32_t node = 0; node < tree->count; node++) {
		for (uint32_t place; (place = places[node]) != node;) {
			CallNode displaced = tree->nodes[place];
			tree->nodes[place] = tree->nodes[node];
			tree->nodes[node] = displaced;
			places[node] = places[place];
			places[place] = place;
		}
	}
}

CallTree *call_tree_grow(const TreePlan *plan)
{
	g_auto(TreeBuilder) builder = {
		.plan = plan,
		.nodes = intern_table_make(sizeof(CallNode), offsetof(CallNode, first_child))
	};
	if (plan->least_percent > 0)
		count_paths(&builder);
	intern_table_add(&builder.nodes, (uint32_t[]){ NO_INDEX, NO_INDEX });
	for (size_t i = 0; i < plan->path_count; i++) {
		PathEnd end = { NO_INDEX, NO_INDEX };
		if (plan->fill_path(plan->data, i, &builder.path) && !add_path(&builder, &end))
			return NULL;
		if (plan->ends)
			plan->ends[i] = end;
	}
	link_in_order(&builder);
	CallTree *tree = g_new(CallTree, 1);
	*tree = (CallTree){ g_steal_pointer(&builder.nodes.items), builder.nodes.count,
			    builder.pruned };
	put_in_preorder(tree, plan);
	return tree;
}

void call_tree_free(CallTree *tree)
{
	g_free(tree->nodes);
	g_free(tree);
}
