#include "tools/query/clickhouse/fleet_stacks.h"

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
struct FleetStacks {
	Profile *profile;
	const Selection *selection;
	DefinitionTable stacks, frames;
	/* Of ProfileNode. Until the frames are fetched, a node has the number of its definition. */
	InternTable nodes;
	uint8_t *marks; /* of each node's whole stack */
	bool has_runtime;
};

FleetStacks *fleet_stacks_new(Profile *profile, const Selection *selection)
{
	FleetStacks *fleet_stacks = g_new(FleetStacks, 1);
	*fleet_stacks = (FleetStacks){ .profile = profile,
				       .selection = selection,
				       .stacks = definition_table_make(),
				       .frames = definition_table_make(),
				       .nodes = intern_table_make(sizeof(ProfileNode),
								  sizeof(ProfileNode)) };
	return fleet_stacks;
}

void fleet_stacks_free(FleetStacks *fleet_stacks)
{
	intern_table_clear(&fleet_stacks->stacks);
	intern_table_clear(&fleet_stacks->frames);
	intern_table_clear(&fleet_stacks->nodes);
	g_free(fleet_stacks->marks);
	g_free(fleet_stacks);
}

size_t fleet_stacks_size(const FleetStacks *fleet_stacks)
{
	return intern_table_size(&fleet_stacks->stacks) + intern_table_size(&fleet_stacks->frames) +
	       intern_table_size(&fleet_stacks->nodes) +
	       (size_t)fleet_stacks->nodes.count * SUMMING_BYTES_PER_NODE;
}

void fleet_stacks_want_callers(FleetStacks *fleet_stacks, uint64_t callers)
{
	if (callers)
		definition_table_entry(&fleet_stacks->stacks, callers);
}

static uint32_t add_node(FleetStacks *fleet_stacks, uint32_t parent, uint64_t frame_id)
{
	ProfileNode node = { parent, intern_table_add(&fleet_stacks->frames, &frame_id) };
	return intern_table_add(&fleet_stacks->nodes, &node);
}

static bool take_stack(void *data, Definition *stack, Cursor *columns, GError **error)
{
	FleetStacks *fleet_stacks = data;
	uint32_t node = NO_INDEX;
	for (size_t depth = take_length(columns); depth > 0; depth--)
		node = add_node(fleet_stacks, node, cursor_u64(columns));
	stack->index = node + 1;
	return query_check_size(fleet_stacks_size(fleet_stacks), error);
}

bool fleet_stacks_fetch_callers(FleetStacks *fleet_stacks, ClickHouse *server, GError **error)
{
	DefinitionQuery query = {
		"SELECT id, frame_ids FROM stacks WHERE id IN wanted LIMIT 1 BY id",
		STACKS_PER_REQUEST, take_stack, fleet_stacks
	};
	return definition_table_fetch(&fleet_stacks->stacks, server, &query, error);
}

uint32_t fleet_stacks_add(FleetStacks *fleet_stacks, uint64_t leaf, uint64_t callers)
{
	if (!callers)
		return add_node(fleet_stacks, NO_INDEX, leaf);
	uint32_t index = definition_table_entry(&fleet_stacks->stacks, callers)->index;
	/*
	 * Callers that the server lacks become the id 0, which no frame has, and so UNKNOWN_NAME.
	 */
	return add_node(fleet_stacks, index ? index - 1 : add_node(fleet_stacks, NO_INDEX, 0),
			leaf);
}

static bool take_frame(void *data, Definition *entry, Cursor *columns, GError **error)
{
	FleetStacks *fleet_stacks = data;
	uint32_t frame = frame_row_take(columns, fleet_stacks->profile, fleet_stacks->selection,
					&entry->marks);
	entry->index = frame + 1;
	if (image_is_script(&profile_frame_image(fleet_stacks->profile, frame)->info)) {
		entry->marks |= IN_SCRIPT;
		fleet_stacks->has_runtime = true;
	}
	return query_check_size(
		fleet_stacks_size(fleet_stacks) + profile_size(fleet_stacks->profile), error);
}

static void give_nodes_their_frames(FleetStacks *fleet_stacks)
{
	ProfileNode *nodes = fleet_stacks->nodes.items;
	fleet_stacks->marks = g_new(uint8_t, fleet_stacks->nodes.count);
	for (uint32_t i = 0; i < fleet_stacks->nodes.count; i++) {
		Definition *entry = intern_table_item(&fleet_stacks->frames, nodes[i].frame);
		if (!entry->index)
			entry->index =
				1 + profile_add_marker_frame(fleet_stacks->profile, UNKNOWN_NAME);
		nodes[i].frame = entry->index - 1;
		fleet_stacks->marks[i] = entry->marks;
		if (nodes[i].parent != NO_INDEX)
			fleet_stacks->marks[i] |= fleet_stacks->marks[nodes[i].parent];
	}
}

bool fleet_stacks_fetch_frames(FleetStacks *fleet_stacks, ClickHouse *server, GError **error)
{
	DefinitionQuery query = { frame_row_sql(fleet_stacks->profile, fleet_stacks->selection),
				  FRAMES_PER_REQUEST, take_frame, fleet_stacks };
	if (!definition_table_fetch(&fleet_stacks->frames, server, &query, error))
		return false;
	give_nodes_their_frames(fleet_stacks);
	return true;
}

StackNodes fleet_stacks_tree(const FleetStacks *fleet_stacks)
{
	return (StackNodes){ .nodes = fleet_stacks->nodes.items,
			     .count = fleet_stacks->nodes.count,
			     .root = NO_INDEX,
			     .has_runtime = fleet_stacks->has_runtime };
}

bool fleet_stacks_is_in_focus(const FleetStacks *fleet_stacks, uint32_t node)
{
	return selection_passes_marks(fleet_stacks->selection, fleet_stacks->marks[node]);
}

static bool is_interpreter_frame(const FleetStacks *fleet_stacks, uint32_t node)
{
	uint32_t frame = fleet_stacks_tree(fleet_stacks).nodes[node].frame;
	return !fleet_stacks->selection->native && fleet_stacks->marks[node] & IN_SCRIPT &&
	       profile_frame_image(fleet_stacks->profile, frame)->info.holds_runtime;
}

uint32_t fleet_stacks_charged_frame(const FleetStacks *fleet_stacks, uint32_t node, bool waits)
{
	const ProfileNode *nodes = fleet_stacks->nodes.items;
	for (;; node = nodes[node].parent) {
		uint32_t frame = waits ? profile_wait_frame(fleet_stacks->profile, nodes, node)
				       : nodes[node].frame;
		while (nodes[node].frame != frame)
			node = nodes[node].parent;
		if (!is_interpreter_frame(fleet_stacks, node) || nodes[node].parent == NO_INDEX)
			return frame;
	}
}
