/*
 * Sums weights up a tree of stacks, counting recursion once, in time that grows with its nodes and
 * not with their depth. One tree after another may be summed, so none needs to be kept.
 */
#pragma once

#include "tools/profile/profile.h"

typedef struct InclusiveSums InclusiveSums;

/* The weight of the stacks that pass through some code. */
typedef struct {
	uint64_t level; /* as for key_of_call(); this wide so that no padding follows */
	ProfileRow row; /* its `stack` is a frame of that code */
	uint32_t depth; /* the least that it was seen at, for ordering alone */
} InclusiveTotal;

/* A tree of stacks, whose nodes are borrowed from a profile or a source. */
typedef struct {
	const ProfileNode *nodes;
	size_t count;
	uint32_t root; /* the parent of outermost frames, which is no node itself */
	/* The profile's frame for a node's; NULL if they are the same. */
	uint32_t (*map_frame)(void *data, uint32_t frame);
	void *data;
	bool has_runtime; /* some frames may be of IMAGE_RUNTIME */
} StackNodes;

/* `keys` is from keys_code_set(): frames that agree in those are the same code. */
InclusiveSums *inclusive_sums_new(Profile *profile, unsigned keys);
void inclusive_sums_free(InclusiveSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InclusiveSums, inclusive_sums_free)

/*
 * Queues `weight` for the stack at `node` of the tree that will be summed next. `row`, one of the
 * profile's, gives the event, thread and the rest; its own stack and weight are ignored.
 */
void inclusive_sums_queue(InclusiveSums *sums, const ProfileRow *row, uint32_t node, Weight weight);
/* Adds `weight` at once, for a stack that is in no tree and is just the row's leaf. */
void inclusive_sums_add_leaf(InclusiveSums *sums, const ProfileRow *row, Weight weight);
/* Adds all that was queued to the totals. */
void inclusive_sums_add_tree(InclusiveSums *sums, const StackNodes *tree);

/* Adds a total of another profile, whose row has been given this profile's indexes. */
void inclusive_sums_add_total(InclusiveSums *sums, const InclusiveTotal *total);

const InclusiveTotal *inclusive_sums_totals(InclusiveSums *sums, size_t *count);
