#include "libsample/store/encode/stack_tree.h"

#include "libsample/store/encode/id_map.h"

#include <xxhash.h>

/*
 * A new stack adds its new callers one after another, so most nodes are the child of the node
 * before them. Those take four bytes and are found without hashing. Only the first of each run,
 * marked BRANCH, is entered in a map.
 */
#define BRANCH (UINT32_C(1) << 31)

enum {
	/* With the default limit, this ends a file before its maps would double to 2 MiB. */
	NODES_PER_ENTRY = 12,
	MAX_CLIMB = 63,
};

/* The functions that a frame has called, ranked in the order they were first seen. */
typedef struct {
	uint32_t first;
	uint32_t count;
} Callees;

struct StackTree {
	GArray *nodes;	/* frame numbers, with BRANCH; node 0 is the root */
	IdMap branches; /* (node, frame number) to a node */
	IdMap stacks;	/* by 96 bits of a hash of all frames, so a known stack needs no walk */
	uint32_t next_stack;
	GArray *callees;     /* Callees, by frame number */
	IdMap other_callees; /* (frame number, function) to its rank */

	/* The open segment. */
	const FrameCode *codes;
	uint32_t first_node, first_stack;
	Columns out;
	uint32_t last_path[STACK_MAX_DEPTH]; /* the nodes of the last new stack, from the root */
	size_t last_path_length;
};

StackTree *stack_tree_new(void)
{
	StackTree *tree = g_new0(StackTree, 1);
	tree->nodes = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
	tree->branches = id_map_start();
	tree->stacks = id_map_start();
	tree->next_stack = 1;
	tree->callees = g_array_new(false, true, sizeof(Callees));
	tree->other_callees = id_map_start();
	return tree;
}

void stack_tree_free(StackTree *tree)
{
	g_array_unref(tree->nodes);
	id_map_clear(&tree->branches);
	id_map_clear(&tree->stacks);
	g_array_unref(tree->callees);
	id_map_clear(&tree->other_callees);
	columns_clear(&tree->out);
	g_free(tree);
}

uint32_t stack_tree_begin(StackTree *tree, const FrameCodes *frames)
{
	tree->codes = frame_code(frames, 0);
	g_array_set_size(tree->callees, frames->codes->len);
	tree->first_node = tree->nodes->len;
	tree->first_stack = tree->next_stack;
	tree->last_path_length = 1;
	return tree->first_stack;
}

/* Returns the step's bits that say how the callee is given. */
static uint8_t put_callee(StackTree *tree, uint32_t caller, uint32_t function)
{
	Callees *callees = &g_array_index(tree->callees, Callees, caller);
	if (callees->first == function)
		return 0;
	if (callees->count) {
		IdSlot *slot = id_map_find(&tree->other_callees, caller, function);
		if (slot->id) {
			put_number(&tree->out, STACK_CALLEE_RANKS, slot->id);
			return STEP_OTHER_CALLEE;
		}
		id_map_fill(&tree->other_callees, slot,
			    (IdSlot){ caller, function, callees->count });
	} else {
		callees->first = function;
	}
	callees->count++;
	put_number(&tree->out, STACK_NEW_CALLEES, function);
	return STEP_NEW_CALLEE;
}

static void put_step(StackTree *tree, uint32_t caller, uint32_t frame, bool last)
{
	const FrameCode *code = &tree->codes[frame];
	uint32_t rank = code->exact ? STEP_RANK_FOLLOWS : MIN(code->rank, STEP_RANK_FOLLOWS);
	if (rank == STEP_RANK_FOLLOWS)
		put_number(&tree->out, STACK_RANKS, code->rank);
	put_byte(&tree->out, STACK_STEPS,
		 rank << STEP_RANK_SHIFT | put_callee(tree, caller, code->function) |
			 (code->exact ? STEP_EXACT : 0) | (last ? STEP_LAST : 0));
}

/*
 * Writes the node at which a new stack leaves the existing tree. That is often a caller of the
 * previous stack, and then only the levels to climb are stored.
 */
static void put_base(StackTree *tree, uint32_t base, size_t depth)
{
	size_t climb = tree->last_path_length - depth;
	if (depth < tree->last_path_length && tree->last_path[depth] == base &&
	    climb <= MAX_CLIMB) {
		put_byte(&tree->out, STACK_ANCHORS, climb);
	} else {
		put_byte(&tree->out, STACK_ANCHORS, 0);
		put_split(&tree->out, STACK_BASES_LOW, base);
	}
}

/*
 * Fills `path` with the root and the existing nodes of the outermost callers. Returns how many
 * callers it found.
 */
static size_t find_callers(const StackTree *tree, const uint32_t *numbers, size_t count,
			   uint32_t *path)
{
	const uint32_t *nodes = (const uint32_t *)tree->nodes->data;
	uint32_t node = path[0] = 0;
	for (size_t i = 0; i < count; i++) {
		if (node + 1 < tree->nodes->len && nodes[node + 1] == numbers[i])
			node++;
		else
			node = id_map_find(&tree->branches, node, numbers[i])->id;
		if (!node)
			return i;
		path[i + 1] = node;
	}
	return count;
}

/* Adds a chain of callers under path[0], and fills the rest of `path` with their nodes. */
static void add_callers(StackTree *tree, const uint32_t *numbers, size_t count, uint32_t *path)
{
	uint32_t first = tree->nodes->len;
	g_array_append_vals(tree->nodes, numbers, count);
	g_array_index(tree->nodes, uint32_t, first) |= BRANCH;
	id_map_fill(&tree->branches, id_map_find(&tree->branches, *path, *numbers),
		    (IdSlot){ *path, *numbers, first });
	for (size_t i = 0; i < count; i++)
		path[i + 1] = first + i;
}

static void define_stack(StackTree *tree, const uint32_t *numbers, size_t depth)
{
	uint32_t path[STACK_MAX_DEPTH];
	size_t known = find_callers(tree, numbers, depth - 1, path);
	put_base(tree, path[known], known);
	for (size_t i = known; i < depth; i++)
		put_step(tree, i ? numbers[i - 1] : 0, numbers[i], i == depth - 1);
	if (known < depth - 1)
		add_callers(tree, numbers + known, depth - 1 - known, path + known);
	memcpy(tree->last_path, path, depth * sizeof *path);
	tree->last_path_length = depth;
}

uint32_t stack_tree_intern(StackTree *tree, const uint32_t *numbers, size_t depth)
{
	if (!depth)
		return 0;
	XXH128_hash_t hash = XXH3_128bits(numbers, depth * sizeof *numbers);
	IdSlot entry = { hash.low64, (uint32_t)hash.high64, tree->next_stack };
	IdSlot *slot = id_map_find(&tree->stacks, entry.major, entry.minor);
	if (slot->id)
		return slot->id;
	id_map_fill(&tree->stacks, slot, entry);
	define_stack(tree, numbers, depth);
	return tree->next_stack++;
}

void stack_tree_put(StackTree *tree, Packer *packer, TimeRange span)
{
	if (tree->next_stack == tree->first_stack)
		return;
	put_number(&tree->out, HEADS, tree->first_stack);
	put_number(&tree->out, HEADS, tree->next_stack - tree->first_stack);
	put_number(&tree->out, HEADS, tree->first_node);
	packer_put(packer, CHUNK_STACKS, span, &tree->out);
}

bool stack_tree_is_full(const StackTree *tree, uint32_t node_limit)
{
	size_t entries =
		MAX(MAX(tree->branches.count, tree->stacks.count), tree->other_callees.count);
	return tree->nodes->len + tree->next_stack >= node_limit ||
	       entries >= node_limit / NODES_PER_ENTRY;
}
