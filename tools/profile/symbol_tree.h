/* One event's stacks as a tree of symbols, inlined calls included, the largest sibling first. */
#pragma once

#include "tools/profile/call_tree.h"

typedef struct {
	uint32_t event;
	/* The root's children have self time, and theirs are callers. */
	bool bottom_up;
	/* If set, the tree starts at functions that symbol_matches(), once in each stack. */
	const char *root;
	const char *root_image; /* a path; with it, `root` is one name and no pattern */
	bool fold_recursion;
	double least_percent; /* as in a TreePlan, like the next */
	uint32_t most_nodes;
} SymbolTreeOptions;

/*
 * Truncated stacks get an outermost symbol "[truncated]". With a root, call arcs stand in for
 * stacks. NULL if it would have more than most_nodes.
 */
CallTree *symbol_tree_new(Profile *profile, const SymbolTreeOptions *options);
