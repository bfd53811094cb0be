#include "tools/profile/symbol_tree.h"

#include "tools/profile/builder.h"

typedef struct {
	Profile *profile;
	const SymbolTreeOptions *options;
	bool of_arcs;
	GByteArray *roots; /* for each symbol: 0 if not looked at, else 1 plus whether it matches */
	uint32_t truncated; /* its symbol, or NO_INDEX until it is needed */
} PathSource;

static bool matches_root(const PathSource *source, Symbol symbol)
{
	const SymbolTreeOptions *options = source->options;
	if (!options->root_image)
		return symbol_is_named_by(symbol, options->root);
	return g_str_equal(options->root, symbol.name) &&
	       g_str_equal(options->root_image, source->profile->images[symbol.image].info.path);
}

static bool is_root(PathSource *source, uint32_t symbol)
{
	while (source->roots->len <= symbol)
		g_byte_array_append(source->roots, &(guint8){ 0 }, 1);
	guint8 *verdict = &source->roots->data[symbol];
	if (!*verdict)
		*verdict = 1 + matches_root(source, profile_symbol(source->profile, symbol));
	return *verdict > 1;
}

static bool fill_from_row(PathSource *source, const ProfileRow *row, CallPath *path)
{
	Profile *profile = source->profile;
	if (row->event != source->options->event)
		return false;
	call_path_of_row(path, profile, row, true);
	if (row->cut && source->truncated == NO_INDEX)
		source->truncated = profile_frame_symbol(
			profile, profile_add_marker_frame(profile, TRUNCATED_NAME));
	if (row->cut)
		call_path_add(path, source->truncated);
	return true;
}

static bool fill_from_arc(PathSource *source, const ProfileArc *arc, CallPath *path)
{
	uint32_t near = source->options->bottom_up ? arc->callee : arc->caller;
	if (arc->event != source->options->event ||
	    !is_root(source, profile_frame_symbol(source->profile, near)))
		return false;
	call_path_of_arc(path, source->profile, arc);
	return true;
}

static bool fill_path(void *data, size_t index, CallPath *path)
{
	PathSource *source = data;
	const SymbolTreeOptions *options = source->options;
	if (source->of_arcs ? !fill_from_arc(source, &source->profile->arcs[index], path)
			    : !fill_from_row(source, &source->profile->rows[index], path))
		return false;
	if (!options->bottom_up)
		call_path_reverse(path);
	size_t first = options->bottom_up && !options->root ? path->self : 0;
	while (options->root && first < path->count && !is_root(source, path->steps[first]))
		first++;
	call_path_drop_first(path, first);
	if (options->fold_recursion)
		call_path_fold_recursion(path);
	if (options->bottom_up)
		path->self = path->count - 1;
	return path->count;
}

static int largest_first(void *data, const CallNode *a, const CallNode *b)
{
	const PathSource *source = data;
	if (a->total.value != b->total.value)
		return a->total.value > b->total.value ? -1 : 1;
	return strcmp(profile_symbol(source->profile, a->symbol).label,
		      profile_symbol(source->profile, b->symbol).label);
}

CallTree *symbol_tree_new(Profile *profile, const SymbolTreeOptions *options)
{
	g_autoptr(GByteArray) roots = g_byte_array_new();
	PathSource source = { profile, options, options->root && profile->arc_count, roots,
			      NO_INDEX };
	return call_tree_grow(
		&(TreePlan){ .path_count = source.of_arcs ? profile->arc_count : profile->row_count,
			     .fill_path = fill_path,
			     .compare = largest_first,
			     .data = &source,
			     .least_percent = options->least_percent,
			     .most_nodes = options->most_nodes });
}
