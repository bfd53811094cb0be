#include "tools/formats/export/flame.h"

#include "tools/cli/progress.h"
#include "tools/profile/symbols.h"

#include <string.h>

enum {
	ROWS_PER_PROGRESS = 1024
};

typedef struct {
	Flame *flame;
	GHashTable *label_numbers; /* FlameLabel to its index */
	GHashTable *children;	   /* a parent and a label to their node */
	GArray *nodes;		   /* of FlameNode, in the order they were met */
} Builder;

/* Where a profile's node went when it was last placed. Rows rarely share one across processes. */
typedef struct {
	uint32_t base; /* the node above its outermost frame */
	uint32_t node; /* 0 until it is placed */
} Placement;

typedef struct {
	Profile *profile;
	Placement *placements;
	GArray *symbol_labels; /* 0 until it is known */
	GArray *unplaced;
} Side;

static guint hash_label(gconstpointer label)
{
	return g_str_hash(((const FlameLabel *)label)->name);
}

static gboolean same_name(gconstpointer a, gconstpointer b)
{
	const FlameLabel *left = a, *right = b;
	return left->kind == right->kind && strcmp(left->name, right->name) == 0;
}

static gboolean same_label(gconstpointer a, gconstpointer b)
{
	const FlameLabel *left = a, *right = b;
	return same_name(a, b) && left->inlined == right->inlined &&
	       strcmp(left->image, right->image) == 0;
}

static guint hash_pair(gconstpointer pair)
{
	return (GPOINTER_TO_SIZE(pair) * 0x9e3779b97f4a7c15u) >> 32;
}

static uint32_t add_label(Builder *builder, FlameLabel label)
{
	gpointer known, number;
	if (g_hash_table_lookup_extended(builder->label_numbers, &label, &known, &number)) {
		if (!g_str_equal(((FlameLabel *)known)->image, label.image))
			((FlameLabel *)known)->image = "";
		return GPOINTER_TO_UINT(number);
	}
	GPtrArray *labels = builder->flame->labels;
	FlameLabel *kept = g_new(FlameLabel, 1);
	*kept = label;
	g_hash_table_insert(builder->label_numbers, kept, GUINT_TO_POINTER(labels->len));
	g_ptr_array_add(labels, kept);
	return labels->len - 1;
}

static uint32_t add_child(Builder *builder, uint32_t parent, uint32_t label)
{
	gpointer pair = GSIZE_TO_POINTER((uint64_t)parent << 32 | label);
	uint32_t child = GPOINTER_TO_UINT(g_hash_table_lookup(builder->children, pair));
	if (child)
		return child;
	FlameNode node = { parent, label,
			   g_array_index(builder->nodes, FlameNode, parent).depth + 1 };
	child = builder->nodes->len;
	g_array_append_val(builder->nodes, node);
	g_hash_table_insert(builder->children, pair, GUINT_TO_POINTER(child));
	return child;
}

static uint32_t add_heading(Builder *builder, uint32_t parent, const char *name, FlameKind kind)
{
	return add_child(builder, parent,
			 add_label(builder, (FlameLabel){ name, "", kind, false }));
}

static uint32_t label_of_symbol(Builder *builder, Side *side, uint32_t number)
{
	if (number >= side->symbol_labels->len)
		g_array_set_size(side->symbol_labels, number + 1);
	uint32_t *label = &g_array_index(side->symbol_labels, uint32_t, number);
	if (*label)
		return *label;
	Symbol symbol = profile_symbol(side->profile, number);
	const ImageInfo *image = &side->profile->images[symbol.image].info;
	FlameKind kind = FLAME_USER;
	if (symbol.kernel)
		kind = FLAME_KERNEL;
	else if (image->kind == IMAGE_JIT || image->kind == IMAGE_ANONYMOUS)
		kind = FLAME_GENERATED;
	*label = add_label(builder, (FlameLabel){ symbol.name, image->path, kind, symbol.inlined });
	return *label;
}

static uint32_t add_frame(Builder *builder, Side *side, uint32_t node, uint32_t frame)
{
	Profile *profile = side->profile;
	if (builder->flame->side_count > 1) {
		uint32_t symbol = profile_function_symbol(profile, profile->frames[frame].function);
		return add_child(builder, node, label_of_symbol(builder, side, symbol));
	}
	size_t count;
	const Call *calls = profile_frame_calls(profile, frame, &count);
	for (size_t level = 0; level < count; level++)
		node = add_child(builder, node,
				 label_of_symbol(builder, side, calls[level].symbol));
	return node;
}

static uint32_t add_stack(Builder *builder, Side *side, uint32_t base, uint32_t stack)
{
	uint32_t node = base;
	g_array_set_size(side->unplaced, 0);
	for (; stack != NO_INDEX; stack = side->profile->nodes[stack].parent) {
		if (side->placements[stack].node && side->placements[stack].base == base) {
			node = side->placements[stack].node;
			break;
		}
		g_array_append_val(side->unplaced, stack);
	}
	for (guint i = side->unplaced->len; i-- > 0;) {
		stack = g_array_index(side->unplaced, uint32_t, i);
		node = add_frame(builder, side, node, side->profile->nodes[stack].frame);
		side->placements[stack] = (Placement){ base, node };
	}
	return node;
}

static uint32_t *add_side(Builder *builder, Profile *profile)
{
	g_autofree Placement *placements = g_new0(Placement, profile->node_count);
	g_autoptr(GArray) symbol_labels = g_array_new(false, true, sizeof(uint32_t));
	g_autoptr(GArray) unplaced = g_array_new(false, false, sizeof(uint32_t));
	Side side = { profile, placements, symbol_labels, unplaced };
	g_auto(Progress) progress = progress_start("Merging stacks");

	uint32_t *leaves = g_new(uint32_t, profile->row_count);
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		uint32_t base = 0;
		if (builder->flame->side_count == 1)
			base = add_heading(builder, base, flame_process_name(profile, row),
					   FLAME_PROCESS);
		if (row->cut)
			base = add_heading(builder, base, "[truncated]", FLAME_MARKER);
		leaves[i] = add_stack(builder, &side, base, row->stack);
		if (i % ROWS_PER_PROGRESS == 0)
			progress_update(&progress, i, profile->row_count);
	}
	return leaves;
}

static int by_parent_and_name(gconstpointer a, gconstpointer b, gpointer data)
{
	const Builder *builder = data;
	const FlameNode *left = &g_array_index(builder->nodes, FlameNode, *(const uint32_t *)a);
	const FlameNode *right = &g_array_index(builder->nodes, FlameNode, *(const uint32_t *)b);
	if (left->parent != right->parent)
		return left->parent < right->parent ? -1 : 1;
	const FlameLabel *left_label = builder->flame->labels->pdata[left->label];
	const FlameLabel *right_label = builder->flame->labels->pdata[right->label];
	return strcmp(left_label->name, right_label->name);
}

/* Where each node comes in preorder. It relies on parents having been met before their children. */
static uint32_t *preorder_places(Builder *builder)
{
	const FlameNode *nodes = &g_array_index(builder->nodes, FlameNode, 0);
	uint32_t count = builder->nodes->len;
	g_autofree uint32_t *descendants = g_new0(uint32_t, count);
	g_autoptr(GArray) order = g_array_sized_new(false, false, sizeof(uint32_t), count);
	for (uint32_t node = count - 1; node > 0; node--) {
		descendants[nodes[node].parent] += descendants[node] + 1;
		g_array_append_val(order, node);
	}
	g_array_sort_with_data(order, by_parent_and_name, builder);

	uint32_t *places = g_new0(uint32_t, count);
	uint32_t parent = NO_INDEX, next = 0;
	for (guint i = 0; i < order->len; i++) {
		uint32_t node = g_array_index(order, uint32_t, i);
		if (nodes[node].parent != parent) {
			parent = nodes[node].parent;
			next = places[parent] + 1;
		}
		places[node] = next;
		next += descendants[node] + 1;
	}
	return places;
}

static void put_in_preorder(Builder *builder)
{
	Flame *flame = builder->flame;
	g_autofree uint32_t *places = preorder_places(builder);
	flame->node_count = builder->nodes->len;
	flame->nodes = g_new(FlameNode, flame->node_count);
	for (uint32_t i = 0; i < flame->node_count; i++) {
		FlameNode node = g_array_index(builder->nodes, FlameNode, i);
		node.parent = i ? places[node.parent] : NO_INDEX;
		flame->nodes[places[i]] = node;
	}
	for (size_t side = 0; side < flame->side_count; side++)
		for (uint32_t row = 0; row < flame->sides[side]->row_count; row++)
			flame->leaves[side][row] = places[flame->leaves[side][row]];
}

Flame *flame_new(Profile *profile, Profile *after)
{
	Flame *flame = g_new(Flame, 1);
	*flame = (Flame){ .sides = { profile, after },
			  .side_count = after ? 2 : 1,
			  .labels = g_ptr_array_new_with_free_func(g_free) };
	g_autoptr(GHashTable) numbers =
		g_hash_table_new(hash_label, after ? same_name : same_label);
	g_autoptr(GHashTable) children = g_hash_table_new(hash_pair, NULL);
	g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(FlameNode));
	Builder builder = { flame, numbers, children, nodes };

	/* The root's label is kept out of the table, so that a process may be called "all". */
	FlameLabel *all = g_new(FlameLabel, 1);
	*all = (FlameLabel){ "all", "", FLAME_PROCESS, false };
	g_ptr_array_add(flame->labels, all);
	g_array_append_vals(nodes, &(FlameNode){ .parent = NO_INDEX }, 1);

	for (size_t side = 0; side < flame->side_count; side++)
		flame->leaves[side] = add_side(&builder, flame->sides[side]);
	put_in_preorder(&builder);
	return flame;
}

void flame_free(Flame *flame)
{
	for (size_t side = 0; side < flame->side_count; side++)
		g_free(flame->leaves[side]);
	g_ptr_array_unref(flame->labels);
	g_free(flame->nodes);
	g_free(flame);
}

const char *flame_process_name(const Profile *profile, const ProfileRow *row)
{
	const ProfileThread *thread = &profile->threads[row->thread];
	const char *executable = profile->processes[thread->process].executable;
	return path_last_part(executable) ?: thread->comm ?: UNKNOWN_NAME;
}
