#include "tools/profile/intake.h"

#include "tools/profile/builder.h"
#include "tools/profile/idleness.h"
#include "tools/profile/stack_editor.h"
#include "tools/profile/waiting.h"

/* `nodes`, `leaves` and `no_stack` hold a node of the profile plus one, or 0 until it is needed. */
struct Intake {
	Profile *profile;
	uint32_t source_root;
	StackEditor *editor;	    /* NULL if no rule applies */
	IdleClassifier *classifier; /* NULL without DETAIL_IDLE_APART */
	StackNodes tree;	    /* the editor's, or else the source's */
	uint32_t *nodes;	    /* by node of the tree; only with DETAIL_STACKS */
	GArray *leaves;		    /* by frame of the profile */
	uint32_t no_stack;
	GArray *path; /* nodes on the way to one that is mapped */
};

static bool needs_editing(Detail detail, bool has_runtime)
{
	return !(detail.flags & DETAIL_WITHOUT_CODE) &&
	       stack_rules_apply(&detail.rules, has_runtime);
}

bool intake_needs_stacks(Detail detail)
{
	if (detail.flags & DETAIL_WITHOUT_CODE)
		return false;
	/* Without stacks, a source charges an interpreter's own code to its caller. */
	return detail.flags & DETAIL_STACKS || detail.inclusive_keys || detail.rules.native ||
	       stack_rules_apply(&detail.rules, false);
}

bool intake_needs_wait_stacks(Detail detail)
{
	return !(detail.flags & DETAIL_WITHOUT_CODE) ||
	       detail.flags & (DETAIL_IDLE_APART | DETAIL_WAKER);
}

Intake *intake_new(Profile *profile, const StackNodes *tree)
{
	Intake *intake = g_new(Intake, 1);
	*intake = (Intake){ .profile = profile,
			    .source_root = tree->root,
			    .tree = *tree,
			    .leaves = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
			    .path = g_array_new(FALSE, FALSE, sizeof(uint32_t)) };
	if (needs_editing(profile->detail, tree->has_runtime))
		intake->editor = stack_editor_new(profile, tree);
	if (profile->detail.flags & DETAIL_IDLE_APART)
		intake->classifier = idle_classifier_new(profile, tree);
	if (profile->detail.flags & DETAIL_STACKS)
		intake->nodes = g_new0(uint32_t, tree->count + 1);
	return intake;
}

void intake_free(Intake *intake)
{
	g_clear_pointer(&intake->editor, stack_editor_free);
	g_clear_pointer(&intake->classifier, idle_classifier_free);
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
	const StackNodes *tree = &intake->tree;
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

static uint32_t map_nothing(Intake *intake)
{
	if (!intake->no_stack) {
		uint32_t frame = profile_add_marker_frame(intake->profile, UNKNOWN_NAME);
		intake->no_stack = 1 + profile_add_node(intake->profile, NO_INDEX, frame);
	}
	return intake->no_stack - 1;
}

static uint32_t map_edited(Intake *intake, EditedStack stack, bool waits)
{
	Profile *profile = intake->profile;
	const StackRules *rules = &profile->detail.rules;
	const ProfileNode *nodes = intake->tree.nodes;
	uint32_t leaf_frame = nodes[stack.leaf].frame;
	if (!intake->nodes || (rules->root && stack.root == NO_INDEX))
		return map_leaf(intake, waits ? profile_wait_frame(profile, nodes, stack.leaf)
					      : leaf_frame);
	if (rules->root && rules->root_callers && stack.root != stack.leaf)
		return profile_add_node(profile, map_node(intake, stack.root), leaf_frame);
	return map_node(intake, stack.leaf);
}

static bool is_idle(Intake *intake, const ProfileRow *row, uint32_t node)
{
	return row->wait != WAIT_NONE && intake->classifier &&
	       row->event == profile_off_cpu_event(intake->profile) &&
	       idle_classifier_is_idle(intake->classifier, row, node);
}

/*
 * Idle waits are left out of views for people, and of an event that is always collected. Output for
 * programs keeps them if the recording asked for the event.
 */
static bool leaves_out_idle(const Profile *profile, uint32_t event)
{
	unsigned flags = profile->detail.flags;
	return !(flags & DETAIL_WAITING_THREADS) &&
	       (flags & DETAIL_FOR_PEOPLE || profile->events[event].on_request);
}

uint32_t intake_add(Intake *intake, const ProfileRow *row, SourceStack stack)
{
	Profile *profile = intake->profile;
	ProfileRow added = *row;
	added.idle = is_idle(intake, row, stack.node);
	if (added.idle && leaves_out_idle(profile, row->event)) {
		profile_leave_out_idle(profile, row->event, row->weight);
		return NO_INDEX;
	}
	bool is_empty =
		profile->detail.flags & DETAIL_WITHOUT_CODE || stack.node == intake->source_root;
	if (is_empty) {
		added.stack = map_nothing(intake);
	} else if (intake->editor) {
		EditedStack edited = stack_editor_edit(intake->editor, stack.node);
		intake->tree = stack_editor_tree(intake->editor);
		stack.node = edited.leaf;
		added.stack = map_edited(intake, edited, row->wait != WAIT_NONE);
	} else {
		added.stack = intake->nodes ? map_node(intake, stack.node)
					    : map_leaf(intake, stack.frame);
	}
	uint32_t index = profile_add_row(profile, &added);
	if (profile->inclusive_sums && is_empty)
		inclusive_sums_add_leaf(profile->inclusive_sums, &profile->rows[index],
					row->weight);
	else if (profile->inclusive_sums)
		inclusive_sums_queue(profile->inclusive_sums, &profile->rows[index], stack.node,
				     row->weight);
	return added.stack;
}

void intake_flush(Intake *intake)
{
	if (intake->profile->inclusive_sums)
		inclusive_sums_add_tree(intake->profile->inclusive_sums, &intake->tree);
}
