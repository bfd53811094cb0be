#include "tools/profile/stack_editor.h"

#include "tools/profile/builder.h"

/* What has become of the stack that ends at a node of the source. */
typedef struct {
	EditedStack stack; /* its leaf is NO_INDEX while all of its frames are hidden */
	bool known, folded, in_runtime;
} Outcome;

struct StackEditor {
	Profile *profile;
	StackNodes source;
	Outcome *outcomes;
	ProfileNode *nodes; /* at most one for each of the source's, and `hidden` */
	uint32_t count;
	uint32_t hidden; /* the node for stacks of which nothing is left, or NO_INDEX */
	GArray *path;	 /* nodes on the way to a known one */
};

bool stack_rules_apply(const StackRules *rules, bool has_runtime)
{
	return rules->hide || rules->fold || rules->root || (has_runtime && !rules->native);
}

StackEditor *stack_editor_new(Profile *profile, const StackNodes *source)
{
	StackEditor *editor = g_new(StackEditor, 1);
	*editor = (StackEditor){ .profile = profile,
				 .source = *source,
				 .outcomes = g_new0(Outcome, source->count),
				 .nodes = g_new(ProfileNode, source->count + 1),
				 .hidden = NO_INDEX,
				 .path = g_array_new(FALSE, FALSE, sizeof(uint32_t)) };
	return editor;
}

void stack_editor_free(StackEditor *editor)
{
	g_free(editor->outcomes);
	g_free(editor->nodes);
	g_array_unref(editor->path);
	g_free(editor);
}

StackNodes stack_editor_tree(const StackEditor *editor)
{
	return (StackNodes){ .nodes = editor->nodes, .count = editor->count, .root = NO_INDEX };
}

static uint32_t add_node(StackEditor *editor, uint32_t parent, uint32_t frame)
{
	editor->nodes[editor->count] = (ProfileNode){ parent, frame };
	return editor->count++;
}

/* Applies the rules to one more node. `outcome` is that of the node's parent. */
static Outcome descend(StackEditor *editor, Outcome outcome, uint32_t node)
{
	if (outcome.folded)
		return outcome;
	Profile *profile = editor->profile;
	const StackRules *rules = &profile->detail.rules;
	const StackNodes *source = &editor->source;
	uint32_t frame = source->nodes[node].frame;
	if (source->map_frame)
		frame = source->map_frame(source->data, frame);
	FrameMarks marks = profile_frame_marks(profile, frame);
	const ImageInfo *image = &profile_frame_image(profile, frame)->info;
	outcome.folded = marks & FRAME_FOLDED;
	outcome.in_runtime |= image_is_script(image) && !rules->native;
	if (marks & FRAME_HIDDEN || (outcome.in_runtime && image->holds_runtime))
		return outcome;

	EditedStack *stack = &outcome.stack;
	bool starts_anew = marks & FRAME_ROOT && !rules->root_callers && stack->root == NO_INDEX;
	stack->leaf = add_node(editor, starts_anew ? NO_INDEX : stack->leaf, frame);
	if (marks & FRAME_ROOT)
		stack->root = stack->leaf;
	return outcome;
}

EditedStack stack_editor_edit(StackEditor *editor, uint32_t node)
{
	const StackNodes *source = &editor->source;
	g_array_set_size(editor->path, 0);
	for (; node != source->root && !editor->outcomes[node].known;
	     node = source->nodes[node].parent)
		g_array_append_val(editor->path, node);
	Outcome outcome = node == source->root ? (Outcome){ { NO_INDEX, NO_INDEX }, .known = true }
					       : editor->outcomes[node];
	for (size_t i = editor->path->len; i-- > 0;) {
		node = g_array_index(editor->path, uint32_t, i);
		outcome = editor->outcomes[node] = descend(editor, outcome, node);
	}
	if (outcome.stack.leaf != NO_INDEX)
		return outcome.stack;
	if (editor->hidden == NO_INDEX)
		editor->hidden = add_node(editor, NO_INDEX,
					  profile_add_marker_frame(editor->profile, HIDDEN_NAME));
	return (EditedStack){ editor->hidden, NO_INDEX };
}
