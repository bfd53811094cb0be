#include "tools/query/clickhouse/code.h"

#include "tools/profile/builder.h"
#include "tools/profile/waiting.h"
#include "tools/query/clickhouse/definition_table.h"
#include "tools/query/clickhouse/frame_row.h"
#include "tools/query/clickhouse/row_binary.h"

enum {
	STACKS_PER_REQUEST = 1 << 13,
	FRAMES_PER_REQUEST = 1 << 15,
	SUMMING_BYTES_PER_NODE = 12,
	IN_SCRIPT = 1 << 2, /* above the marks of the selection */
};

/* A definition's index is that of its node, or of its frame in the profile, plus one. */
struct Code {
	Profile *profile;
	const Selection *selection;
	DefinitionTable stacks, frames;
	/* Of ProfileNode. Until the frames are fetched, a node has the number of its definition. */
	InternTable nodes;
	uint8_t *marks; /* of each node's whole stack */
	bool has_runtime;
};

Code *code_new(Profile *profile, const Selection *selection)
{
	Code *code = g_new(Code, 1);
	*code = (Code){ .profile = profile,
			.selection = selection,
			.stacks = definition_table_make(),
			.frames = definition_table_make(),
			.nodes = intern_table_make(sizeof(ProfileNode), sizeof(ProfileNode)) };
	return code;
}

void code_free(Code *code)
{
	intern_table_clear(&code->stacks);
	intern_table_clear(&code->frames);
	intern_table_clear(&code->nodes);
	g_free(code->marks);
	g_free(code);
}

size_t code_size(const Code *code)
{
	return intern_table_size(&code->stacks) + intern_table_size(&code->frames) +
	       intern_table_size(&code->nodes) + (size_t)code->nodes.count * SUMMING_BYTES_PER_NODE;
}

void code_want_callers(Code *code, uint64_t callers)
{
	if (callers)
		definition_table_entry(&code->stacks, callers);
}

static uint32_t add_node(Code *code, uint32_t parent, uint64_t frame_id)
{
	ProfileNode node = { parent, intern_table_add(&code->frames, &frame_id) };
	return intern_table_add(&code->nodes, &node);
}

static bool take_stack(void *data, Definition *stack, Cursor *columns, GError **error)
{
	Code *code = data;
	uint32_t node = NO_INDEX;
	for (size_t depth = take_length(columns); depth > 0; depth--)
		node = add_node(code, node, cursor_u64(columns));
	stack->index = node + 1;
	return query_check_size(code_size(code), error);
}

bool code_fetch_stacks(Code *code, ClickHouse *server, GError **error)
{
	DefinitionQuery query = {
		"SELECT id, frame_ids FROM stacks WHERE id IN wanted LIMIT 1 BY id",
		STACKS_PER_REQUEST, take_stack, code
	};
	return definition_table_fetch(&code->stacks, server, &query, error);
}

uint32_t code_add_stack(Code *code, uint64_t leaf, uint64_t callers)
{
	if (!callers)
		return add_node(code, NO_INDEX, leaf);
	uint32_t index = definition_table_entry(&code->stacks, callers)->index;
	/* No frame has the id 0. */
	return add_node(code, index ? index - 1 : add_node(code, NO_INDEX, 0), leaf);
}

static bool take_frame(void *data, Definition *entry, Cursor *columns, GError **error)
{
	Code *code = data;
	uint32_t frame = frame_row_take(columns, code->profile, code->selection, &entry->marks);
	entry->index = frame + 1;
	if (image_is_script(&profile_frame_image(code->profile, frame)->info)) {
		entry->marks |= IN_SCRIPT;
		code->has_runtime = true;
	}
	return query_check_size(code_size(code) + profile_size(code->profile), error);
}

static void give_nodes_their_frames(Code *code)
{
	ProfileNode *nodes = code->nodes.items;
	code->marks = g_new(uint8_t, code->nodes.count);
	for (uint32_t i = 0; i < code->nodes.count; i++) {
		Definition *entry = intern_table_item(&code->frames, nodes[i].frame);
		if (!entry->index)
			entry->index = 1 + profile_add_marker_frame(code->profile, UNKNOWN_NAME);
		nodes[i].frame = entry->index - 1;
		code->marks[i] = entry->marks;
		if (nodes[i].parent != NO_INDEX)
			code->marks[i] |= code->marks[nodes[i].parent];
	}
}

bool code_fetch_frames(Code *code, ClickHouse *server, GError **error)
{
	DefinitionQuery query = { frame_row_sql(code->profile, code->selection), FRAMES_PER_REQUEST,
				  take_frame, code };
	if (!definition_table_fetch(&code->frames, server, &query, error))
		return false;
	give_nodes_their_frames(code);
	return true;
}

WeighedStacks code_tree(const Code *code)
{
	return (WeighedStacks){ .nodes = code->nodes.items,
				.count = code->nodes.count,
				.root = NO_INDEX,
				.has_runtime = code->has_runtime };
}

bool code_is_in_focus(const Code *code, uint32_t node)
{
	return selection_passes_marks(code->selection, code->marks[node]);
}

static bool is_machinery(const Code *code, uint32_t node)
{
	uint32_t frame = code_tree(code).nodes[node].frame;
	return !code->selection->native && code->marks[node] & IN_SCRIPT &&
	       profile_frame_image(code->profile, frame)->info.holds_runtime;
}

uint32_t code_charged_frame(const Code *code, uint32_t node, bool waits)
{
	const ProfileNode *nodes = code->nodes.items;
	for (;; node = nodes[node].parent) {
		uint32_t frame =
			waits ? profile_wait_frame(code->profile, nodes, node) : nodes[node].frame;
		while (nodes[node].frame != frame)
			node = nodes[node].parent;
		if (!is_machinery(code, node) || nodes[node].parent == NO_INDEX)
			return frame;
	}
}
