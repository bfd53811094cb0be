#include "tools/profile/intake.h"

#include "tools/profile/builder.h"

/* The maps give a node of the profile plus one, or 0. */
struct Intake {
	Profile *profile;
	WeighedStacks tree;
	uint32_t *nodes; /* by node of the tree; only with DETAIL_STACKS */
	GArray *leaves;	 /* by frame of the profile */
	uint32_t no_stack;
	GArray *path; /* nodes on the way to one that is mapped */
};

bool intake_needs_stacks(Detail detail)
{
	return !(detail.flags & DETAIL_WITHOUT_CODE) &&
	       (detail.flags & DETAIL_STACKS || detail.inclusive_keys);
}

Intake *intake_new(Profile *profile, const WeighedStacks *tree)
{
	Intake *intake = g_new(Intake, 1);
	*intake = (Intake){ .profile = profile,
			    .tree = *tree,
			    .leaves = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
			    .path = g_array_new(FALSE, FALSE, sizeof(uint32_t)) };
	if (profile->detail.flags & DETAIL_STACKS)
		intake->nodes = g_new0(uint32_t, tree->count);
	return intake;
}

void intake_free(Intake *intake)
{
	g_free(intake->nodes);
	g_array_unref(intake->leaves);
	g_array_unref(intake->path);
	g_free(intake);
}

static uint32_t map_frame(const Intake *intake, uint32_t frame)
{
	return intake->tree.map_frame ? intake->tree.map_frame(intake->tree.data, frame) : frame;
}

static uint32_t map_leaf(Intake *intake, uint32_t source_frame)
{
	uint32_t frame = map_frame(intake, source_frame);
	if (frame >= intake->leaves->len)
		g_array_set_size(intake->leaves, intake->profile->frame_count);
	uint32_t *mapped = &g_array_index(intake->leaves, uint32_t, frame);
	if (!*mapped)
		*mapped = 1 + profile_add_node(intake->profile, NO_INDEX, frame);
	return *mapped - 1;
}

static uint32_t map_node(Intake *intake, uint32_t node)
{
	const WeighedStacks *tree = &intake->tree;
	g_array_set_size(intake->path, 0);
	for (; node != tree->root && !intake->nodes[node]; node = tree->nodes[node].parent)
		g_array_append_val(intake->path, node);
	uint32_t mapped = node == tree->root ? NO_INDEX : intake->nodes[node] - 1;
	for (size_t i = intake->path->len; i-- > 0;) {
		node = g_array_index(intake->path, uint32_t, i);
		mapped = profile_add_node(intake->profile, mapped,
					  map_frame(intake, tree->nodes[node].frame));
		intake->nodes[node] = mapped + 1;
	}
	return mapped;
}

static uint32_t map_stack(Intake *intake, SourceStack stack)
{
	Profile *profile = intake->profile;
	if (!(profile->detail.flags & DETAIL_WITHOUT_CODE) && stack.node != intake->tree.root)
		return intake->nodes ? map_node(intake, stack.node) : map_leaf(intake, stack.frame);
	if (!intake->no_stack) {
		uint32_t frame = profile_add_marker_frame(profile, UNKNOWN_NAME);
		intake->no_stack = 1 + profile_add_node(profile, NO_INDEX, frame);
	}
	return intake->no_stack - 1;
}

uint32_t intake_add(Intake *intake, const ProfileRow *row, SourceStack stack)
{
	Profile *profile = intake->profile;
	ProfileRow added = *row;
	added.stack = map_stack(intake, stack);
	uint32_t index = profile_add_row(profile, &added);
	if (profile->inclusion && stack.node == intake->tree.root)
		inclusion_add_leaf(profile->inclusion, &profile->rows[index], row->weight);
	else if (profile->inclusion)
		inclusion_add(profile->inclusion, &profile->rows[index], stack.node, row->weight);
	return added.stack;
}

void intake_flush(Intake *intake)
{
	if (intake->profile->inclusion)
		inclusion_sum(intake->profile->inclusion, &intake->tree);
}
