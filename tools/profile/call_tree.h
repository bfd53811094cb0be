/* One event's stacks merged by symbol, inlined calls included. */
#pragma once

#include "tools/profile/symbols.h"

typedef struct {
	uint32_t symbol; /* NO_INDEX at the root */
	uint32_t parent;
	uint32_t first_child, next_sibling; /* the largest first; NO_INDEX at the end */
	Weight self;			    /* of the stacks that end here */
	Weight total;
} CallNode;

/* Node 0 is the root. A parent has a lower index than its children. */
typedef struct {
	CallNode *nodes;
	uint32_t count;
	bool pruned; /* least_percent left something out */
} CallTree;

typedef struct {
	uint32_t event;
	bool bottom_up; /* the root's children are leaves, and theirs are callers */
	/* If set, the tree starts at functions that symbol_matches(), once in each stack. */
	const char *root;
	const char *root_image; /* if set, `root` is no pattern, but one name in the image at this
				   path */
	bool fold_recursion;	/* a function that calls itself is one node */
	double least_percent;	/* of the root: lighter nodes are left out, and never looked into */
} CallTreeOptions;

/* Truncated stacks get an outermost symbol "[truncated]". With a root, call arcs stand in for
 * stacks. */
CallTree *call_tree_new(Profile *profile, const CallTreeOptions *options);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)
