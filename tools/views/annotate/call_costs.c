#include "tools/views/annotate/call_costs.h"

/*
 * The shares of a function's time above which its callees are shown. The kernel's is higher because
 * interrupts look like calls into the kernel, and any hot function has some.
 */
#define NOTABLE_IN_CALLS 0.01
#define NOTABLE_IN_KERNEL 0.25

typedef struct {
	uint64_t total, in_calls, in_kernel;
} FunctionCost;

typedef struct {
	uint64_t total;
	uint32_t outer;		/* the nearest caller in the same function, or NO_INDEX */
	uint32_t next_of_frame; /* the next node with the same frame, or NO_INDEX */
} NodeCost;

struct CallCosts {
	Profile *profile;
	NodeCost *nodes;
	uint32_t *first_of_frame;
	FunctionCost *functions;
};

static uint32_t *no_indexes(size_t count)
{
	uint32_t *indexes = g_new(uint32_t, count + 1);
	memset(indexes, 0xff, (count + 1) * sizeof *indexes);
	return indexes;
}

static uint32_t function_of(const Profile *profile, uint32_t node)
{
	return profile->frames[profile->nodes[node].frame].function;
}

/* Walks the tree depth first, and keeps the innermost open node of each function. */
static void find_outer_nodes(CallCosts *costs)
{
	const Profile *profile = costs->profile;
	uint32_t top = profile->node_count;
	g_autofree uint32_t *first_child = no_indexes(top);
	g_autofree uint32_t *sibling = no_indexes(top);
	g_autofree uint32_t *open = no_indexes(profile->function_count);
	for (uint32_t node = 0; node < top; node++) {
		uint32_t parent = MIN(profile->nodes[node].parent, top);
		sibling[node] = first_child[parent];
		first_child[parent] = node;
	}
	for (uint32_t node = top; node != top || first_child[top] != NO_INDEX;) {
		uint32_t child = first_child[node];
		if (child == NO_INDEX) {
			open[function_of(profile, node)] = costs->nodes[node].outer;
			node = MIN(profile->nodes[node].parent, top);
			continue;
		}
		first_child[node] = sibling[child];
		costs->nodes[child].outer = open[function_of(profile, child)];
		open[function_of(profile, child)] = node = child;
	}
}

static bool is_in_kernel(const Profile *profile, const ProfileNode *node)
{
	return image_is_kernel(&profile_frame_image(profile, node->frame)->info);
}

static void add_to_caller(CallCosts *costs, const ProfileNode *node, uint64_t value)
{
	const Profile *profile = costs->profile;
	FunctionCost *caller = &costs->functions[function_of(profile, node->parent)];
	costs->nodes[node->parent].total += value;
	if (is_in_kernel(profile, node) && !is_in_kernel(profile, &profile->nodes[node->parent]))
		caller->in_kernel += value;
	else
		caller->in_calls += value;
}

CallCosts *call_costs_new(Profile *profile)
{
	CallCosts *costs = g_new(CallCosts, 1);
	*costs = (CallCosts){ profile, g_new0(NodeCost, profile->node_count),
			      no_indexes(profile->frame_count),
			      g_new0(FunctionCost, profile->function_count) };
	find_outer_nodes(costs);
	for (uint32_t i = 0; i < profile->row_count; i++)
		if (profile->rows[i].event == 0)
			costs->nodes[profile->rows[i].stack].total += profile->rows[i].weight.value;
	for (uint32_t i = profile->node_count; i-- > 0;) {
		const ProfileNode *node = &profile->nodes[i];
		NodeCost *cost = &costs->nodes[i];
		if (node->parent != NO_INDEX)
			add_to_caller(costs, node, cost->total);
		if (cost->outer == NO_INDEX)
			costs->functions[function_of(profile, i)].total += cost->total;
		cost->next_of_frame = costs->first_of_frame[node->frame];
		costs->first_of_frame[node->frame] = i;
	}
	return costs;
}

void call_costs_free(CallCosts *costs)
{
	g_free(costs->nodes);
	g_free(costs->first_of_frame);
	g_free(costs->functions);
	g_free(costs);
}

bool call_costs_are_notable(const CallCosts *costs, uint32_t function)
{
	FunctionCost cost = costs->functions[function];
	return (double)cost.in_calls > NOTABLE_IN_CALLS * (double)cost.total ||
	       (double)cost.in_kernel > NOTABLE_IN_KERNEL * (double)cost.total;
}

uint64_t call_costs_of_function(const CallCosts *costs, uint32_t function)
{
	return costs->functions[function].total;
}

static bool is_on_line(Profile *profile, uint32_t frame, const Call *line)
{
	size_t count;
	const Call *calls = profile_frame_calls(profile, frame, &count);
	for (size_t i = 0; i < count; i++)
		if (calls[i].line == line->line && calls[i].file == line->file)
			return true;
	return false;
}

/* Whether a caller is at the same frame, or on `line` unless that is NULL. */
static bool is_counted_outside(const CallCosts *costs, uint32_t node, const Call *line)
{
	const ProfileNode *nodes = costs->profile->nodes;
	for (uint32_t outer = node; (outer = costs->nodes[outer].outer) != NO_INDEX;)
		if (nodes[outer].frame == nodes[node].frame ||
		    (line && is_on_line(costs->profile, nodes[outer].frame, line)))
			return true;
	return false;
}

static uint64_t cost_at(const CallCosts *costs, uint32_t frame, const Call *line)
{
	uint64_t total = 0;
	for (uint32_t node = costs->first_of_frame[frame]; node != NO_INDEX;
	     node = costs->nodes[node].next_of_frame)
		if (!is_counted_outside(costs, node, line))
			total += costs->nodes[node].total;
	return total;
}

uint64_t call_costs_of_frame(const CallCosts *costs, uint32_t frame)
{
	return cost_at(costs, frame, NULL);
}

uint64_t call_costs_of_line(const CallCosts *costs, const Call *call)
{
	return cost_at(costs, call->frame, call);
}
