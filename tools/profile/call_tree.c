#include "tools/profile/call_tree.h"

#include "tools/cli/amount.h"
#include "tools/profile/builder.h"

/*
 * The tree is grown by partition: the stacks that pass through a node are sorted by their next
 * symbol, and each run of them becomes a child. So nothing below a node that is left out is looked
 * at.
 */

/* One stack, and how far along it the tree has come. */
typedef struct {
	size_t at, end;	 /* among the builder's frames, which are in the order they are walked */
	uint32_t call;	 /* how many calls of the frame `at` lie behind */
	uint32_t symbol; /* the one just passed, or NO_INDEX after the last */
	Weight weight;
} Path;

/* A node and the paths [first, last) that pass through it. */
typedef struct {
	uint32_t node;
	size_t first, last;
	Weight total;
} Branch;

typedef struct {
	Profile *profile;
	const CallTreeOptions *options;
	GArray *frames, *paths, *nodes;
	GArray *pending;   /* branches whose children are still to be made */
	GArray *children;  /* of the branch in hand */
	GByteArray *roots; /* for each symbol: 0 if not looked at, else 1 plus whether it matches */
	uint64_t whole;
	bool pruned;
} Builder;

static Path *path_at(const Builder *builder, size_t index)
{
	return &g_array_index(builder->paths, Path, index);
}

static uint32_t step(const Builder *builder, Path *path)
{
	if (path->at == path->end)
		return NO_INDEX;
	size_t count;
	const Call *calls = profile_frame_calls(
		builder->profile, g_array_index(builder->frames, uint32_t, path->at), &count);
	uint32_t symbol =
		calls[builder->options->bottom_up ? count - 1 - path->call : path->call].symbol;
	if (++path->call == count) {
		path->call = 0;
		path->at++;
	}
	return symbol;
}

static void advance(const Builder *builder, Path *path)
{
	uint32_t last = path->symbol;
	do
		path->symbol = step(builder, path);
	while (builder->options->fold_recursion && path->symbol == last && last != NO_INDEX);
}

static bool matches_root(const Builder *builder, Symbol symbol)
{
	const CallTreeOptions *options = builder->options;
	if (!options->root_image)
		return symbol_matches(options->root, symbol.name);
	return g_str_equal(options->root, symbol.name) &&
	       g_str_equal(options->root_image, builder->profile->images[symbol.image].info.path);
}

static bool is_root(Builder *builder, uint32_t symbol)
{
	while (builder->roots->len <= symbol)
		g_byte_array_append(builder->roots, &(guint8){ 0 }, 1);
	guint8 *verdict = &builder->roots->data[symbol];
	if (!*verdict)
		*verdict = 1 + matches_root(builder, profile_symbol(builder->profile, symbol));
	return *verdict > 1;
}

/* Moves `path` to just before the first root on it. */
static bool seek_root(Builder *builder, Path *path)
{
	for (Path ahead = *path;; *path = ahead) {
		uint32_t symbol = step(builder, &ahead);
		if (symbol == NO_INDEX || is_root(builder, symbol))
			return symbol != NO_INDEX;
	}
}

/* Of a run of frames in one function, the innermost stays: its inlined calls lead to the callee. */
static void fold_frames(const Builder *builder, Path *path)
{
	const ProfileFrame *facts = builder->profile->frames;
	uint32_t *frames = &g_array_index(builder->frames, uint32_t, 0);
	size_t kept = path->at;
	for (size_t at = kept + 1; at < path->end; at++) {
		bool recurs = facts[frames[at]].function == facts[frames[kept]].function;
		if (recurs && builder->options->bottom_up)
			continue;
		if (!recurs || (kept == path->at && path->call))
			kept++;
		frames[kept] = frames[at];
	}
	path->end = kept + 1;
}

/* The frames from `first` on are a stack, the leaf first. */
static void add_path(Builder *builder, size_t first, Weight weight)
{
	uint32_t *frames = &g_array_index(builder->frames, uint32_t, 0);
	size_t end = builder->frames->len;
	for (size_t low = first, high = end - 1; !builder->options->bottom_up && low < high;
	     low++, high--) {
		uint32_t frame = frames[low];
		frames[low] = frames[high];
		frames[high] = frame;
	}
	Path path = { .at = first, .end = end, .symbol = NO_INDEX, .weight = weight };
	if (builder->options->root && !seek_root(builder, &path)) {
		g_array_set_size(builder->frames, first);
		return;
	}
	if (builder->options->fold_recursion)
		fold_frames(builder, &path);
	g_array_append_val(builder->paths, path);
}

static void add_rows(Builder *builder)
{
	Profile *profile = builder->profile;
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		if (row->event != builder->options->event)
			continue;
		size_t first = builder->frames->len;
		for (uint32_t node = row->stack; node != NO_INDEX;
		     node = profile->nodes[node].parent)
			g_array_append_val(builder->frames, profile->nodes[node].frame);
		if (row->cut) {
			uint32_t marker = profile_add_marker_frame(profile, TRUNCATED_NAME);
			g_array_append_val(builder->frames, marker);
		}
		add_path(builder, first, row->weight);
	}
}

static void add_arcs(Builder *builder)
{
	Profile *profile = builder->profile;
	for (uint32_t i = 0; i < profile->arc_count; i++) {
		const ProfileArc *arc = &profile->arcs[i];
		uint32_t near = builder->options->bottom_up ? arc->callee : arc->caller;
		if (arc->event != builder->options->event ||
		    !is_root(builder,
			     profile_function_symbol(profile, profile->frames[near].function)))
			continue;
		size_t first = builder->frames->len;
		g_array_append_val(builder->frames, arc->callee);
		g_array_append_val(builder->frames, arc->caller);
		add_path(builder, first, arc->weight);
	}
}

static int compare_symbols(const void *left, const void *right)
{
	const Path *a = left, *b = right;
	return (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

static int compare_totals(const void *left, const void *right, void *context)
{
	const Builder *builder = context;
	const Branch *a = left, *b = right;
	if (a->total.value != b->total.value)
		return a->total.value > b->total.value ? -1 : 1;
	return strcmp(profile_symbol(builder->profile, path_at(builder, a->first)->symbol).name,
		      profile_symbol(builder->profile, path_at(builder, b->first)->symbol).name);
}

/* Fills in `children`, and gives the weight of the paths that end at the branch. */
static Weight partition(Builder *builder, Branch branch)
{
	bool sorted = true;
	for (size_t i = branch.first; i < branch.last; i++) {
		Path *path = path_at(builder, i);
		advance(builder, path);
		sorted = sorted && (i == branch.first || path[-1].symbol <= path->symbol);
	}
	if (!sorted)
		qsort(path_at(builder, branch.first), branch.last - branch.first, sizeof(Path),
		      compare_symbols);

	Weight self = { 0 };
	g_array_set_size(builder->children, 0);
	for (size_t i = branch.first; i < branch.last;) {
		Branch child = { .first = i };
		uint32_t symbol = path_at(builder, i)->symbol;
		for (; i < branch.last && path_at(builder, i)->symbol == symbol; i++)
			weight_add(&child.total, path_at(builder, i)->weight);
		child.last = i;
		if (symbol == NO_INDEX)
			self = child.total;
		else if (percent_of(child.total.value, builder->whole) >=
			 builder->options->least_percent)
			g_array_append_val(builder->children, child);
		else
			builder->pruned = true;
	}
	g_array_sort_with_data(builder->children, compare_totals, builder);
	return self;
}

static void grow(Builder *builder, Branch branch)
{
	Weight self = partition(builder, branch);
	CallNode *node = &g_array_index(builder->nodes, CallNode, branch.node);
	node->self = self;
	node->first_child = builder->children->len ? builder->nodes->len : NO_INDEX;
	for (size_t i = 0; i < builder->children->len; i++) {
		Branch child = g_array_index(builder->children, Branch, i);
		child.node = builder->nodes->len;
		CallNode added = { .symbol = path_at(builder, child.first)->symbol,
				   .parent = branch.node,
				   .next_sibling = i + 1 < builder->children->len ? child.node + 1
										  : NO_INDEX,
				   .total = child.total };
		g_array_append_val(builder->nodes, added);
		g_array_append_val(builder->pending, child);
	}
}

CallTree *call_tree_new(Profile *profile, const CallTreeOptions *options)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(Path));
	g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(CallNode));
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Branch));
	g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(Branch));
	g_autoptr(GByteArray) roots = g_byte_array_new();
	Builder builder = { profile, options,  frames, paths, nodes,
			    pending, children, roots,  0,     false };
	if (options->root && profile->arc_count)
		add_arcs(&builder);
	else
		add_rows(&builder);

	CallNode root = { .symbol = NO_INDEX, .parent = NO_INDEX, .next_sibling = NO_INDEX };
	for (size_t i = 0; i < paths->len; i++)
		weight_add(&root.total, path_at(&builder, i)->weight);
	builder.whole = root.total.value;
	g_array_append_val(nodes, root);
	grow(&builder, (Branch){ .last = paths->len });
	while (pending->len) {
		Branch branch = g_array_index(pending, Branch, pending->len - 1);
		g_array_set_size(pending, pending->len - 1);
		grow(&builder, branch);
	}

	CallTree *tree = g_new(CallTree, 1);
	tree->count = nodes->len;
	tree->pruned = builder.pruned;
	tree->nodes = g_array_steal(nodes, NULL);
	return tree;
}

void call_tree_free(CallTree *tree)
{
	g_free(tree->nodes);
	g_free(tree);
}
