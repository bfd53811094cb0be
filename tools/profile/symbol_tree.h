/* One event's stacks as a tree of symbols, inlined calls included, the largest sibling first. */
#pragma once

#include "tools/profile/call_tree.h"

typedef struct {
	uint32_t event;
	/*
	 * If set, the root's children are the functions with self time, and below each are its
	 * callers.
	 */
	bool bottom_up;
	/* If set, the tree starts at functions that symbol_matches(), once in each stack. */
	const char *root;
	const char *root_image; /* a path; with it, `root` is one name and no pattern */
	bool fold_recursion;
	double least_percent; /* this and `most_nodes` are as in a TreePlan */
	uint32_t most_nodes;
} SymbolTreeOptions;

/*
 * Truncated stacks get an outermost symbol "[truncated]". With a root, a profile that has call arcs
 * is read by those instead of its stacks. NULL if it would have more than most_nodes.
 */
CallTree *symbol_tree_new(Profile *profile, const SymbolTreeOptions *options);
