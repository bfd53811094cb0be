/* Stacks merged into a tree: the one that reports, top, pictures and the page all show. */
#pragma once

#include "tools/profile/call_path.h"

/* As many as fit in a reader's memory beside its profile. */
#define CALL_TREE_MOST_NODES (1 << 20)

typedef struct {
	uint32_t symbol; /* a step of the paths; NO_INDEX at the root */
	uint32_t parent;
	uint32_t first_child, next_sibling; /* NO_INDEX at the end */
	Weight self;
	Weight total;
} CallNode;

/* Node 0 is the root, and the others follow in preorder. */
typedef struct {
	CallNode *nodes;
	uint32_t count;
	bool pruned; /* least_percent left something out */
} CallTree;

/* The nodes of a path's last step, and of the step that has its self time. */
typedef struct {
	uint32_t last, self;
} PathEnd;

typedef struct {
	size_t path_count;
	/*
	 * Fills in path number `index`, from the root on. False leaves the path out of the tree. It
	 * may be called twice for one path.
	 */
	bool (*fill_path)(void *data, size_t index, CallPath *path);
	int (*compare)(void *data, const CallNode *a, const CallNode *b); /* orders siblings */
	void *data;
	/*
	 * Prunes nodes below this percentage of the root. Most such nodes never get memory, and the
	 * weights of all nodes that are kept are exact.
	 */
	double least_percent;
	uint32_t most_nodes;
	PathEnd *ends; /* NULL, or an array of `path_count` to fill in */
} TreePlan;

/* NULL if it would have more than most_nodes. */
CallTree *call_tree_grow(const TreePlan *plan);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)
