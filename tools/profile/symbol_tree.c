#include "tools/profile/symbol_tree.h"

#include "tools/profile/builder.h"

typedef struct {
	Profile *profile;
	const SymbolTreeOptions *options;
	bool of_arcs;
	GByteArray *roots; /* for each symbol: 0 if not looked at, else 1 plus whether it matches */
	uint32_t truncated; /* its symbol, or NO_INDEX until it is needed */
} Speller;

static bool matches_root(const Speller *speller, Symbol symbol)
{
	const SymbolTreeOptions *options = speller->options;
	if (!options->root_image)
		return symbol_matches(options->root, symbol.name);
	return g_str_equal(options->root, symbol.name) &&
	       g_str_equal(options->root_image, speller->profile->images[symbol.image].info.path);
}

static bool is_root(Speller *speller, uint32_t symbol)
{
	while (speller->roots->len <= symbol)
		g_byte_array_append(speller->roots, &(guint8){ 0 }, 1);
	guint8 *verdict = &speller->roots->data[symbol];
	if (!*verdict)
		*verdict = 1 + matches_root(speller, profile_symbol(speller->profile, symbol));
	return *verdict > 1;
}

static bool spell_row(Speller *speller, const ProfileRow *row, CallPath *path)
{
	Profile *profile = speller->profile;
	if (row->event != speller->options->event)
		return false;
	call_path_of_row(path, profile, row, true);
	if (row->cut && speller->truncated == NO_INDEX)
		speller->truncated = profile_frame_symbol(
			profile, profile_add_marker_frame(profile, TRUNCATED_NAME));
	if (row->cut)
		call_path_add(path, speller->truncated);
	return true;
}

static bool spell_arc(Speller *speller, const ProfileArc *arc, CallPath *path)
{
	uint32_t near = speller->options->bottom_up ? arc->callee : arc->caller;
	if (arc->event != speller->options->event ||
	    !is_root(speller, profile_frame_symbol(speller->profile, near)))
		return false;
	call_path_of_arc(path, speller->profile, arc);
	return true;
}

static bool spell(void *data, size_t index, CallPath *path)
{
	Speller *speller = data;
	const SymbolTreeOptions *options = speller->options;
	if (speller->of_arcs ? !spell_arc(speller, &speller->profile->arcs[index], path)
			     : !spell_row(speller, &speller->profile->rows[index], path))
		return false;
	if (!options->bottom_up)
		call_path_reverse(path);
	size_t first = options->bottom_up && !options->root ? path->self : 0;
	while (options->root && first < path->count && !is_root(speller, path->steps[first]))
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
	const Speller *speller = data;
	if (a->total.value != b->total.value)
		return a->total.value > b->total.value ? -1 : 1;
	return strcmp(profile_symbol(speller->profile, a->symbol).label,
		      profile_symbol(speller->profile, b->symbol).label);
}

CallTree *symbol_tree_new(Profile *profile, const SymbolTreeOptions *options)
{
	g_autoptr(GByteArray) roots = g_byte_array_new();
	Speller speller = { profile, options, options->root && profile->arc_count, roots,
			    NO_INDEX };
	return call_tree_grow(&(TreePlan){ .path_count = speller.of_arcs ? profile->arc_count
									 : profile->row_count,
					   .spell = spell,
					   .compare = largest_first,
					   .data = &speller,
					   .least_percent = options->least_percent,
					   .most_nodes = options->most_nodes });
}
