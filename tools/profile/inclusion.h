/*
 * Sums weights up a tree of stacks, counting recursion once, in time that grows with its nodes and
 * not with their depth. One tree after another may be summed, so none needs to be kept.
 */
#pragma once

#include "tools/profile/profile.h"

typedef struct Inclusion Inclusion;

/* The weight of the stacks that pass through some code. */
typedef struct {
	uint64_t level; /* as for key_of_call(); this wide so that no padding follows */
	ProfileRow row; /* its `stack` is a frame of that code */
	uint32_t depth; /* the least that it was seen at, for ordering alone */
} Total;

/* Nodes of a profile or of a sample file. */
typedef struct {
	const ProfileNode *nodes;
	size_t count;
	uint32_t root; /* the parent of outermost frames, which is no node itself */
	/* The profile's frame for a node's; NULL if they are the same. */
	uint32_t (*map_frame)(void *data, uint32_t frame);
	void *data;
	bool has_runtime; /* some frames may be of IMAGE_RUNTIME */
} WeighedStacks;

/* `keys` is from keys_code_set(): frames that agree in those are the same code. */
Inclusion *inclusion_new(Profile *profile, unsigned keys);
void inclusion_free(Inclusion *inclusion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inclusion, inclusion_free)

/* `row` is one of the profile's. `node`, of the next tree to be summed, and `weight` replace its
 * own. */
void inclusion_add(Inclusion *inclusion, const ProfileRow *row, uint32_t node, Weight weight);
/* The same for a stack that is in no tree, and is just the row's leaf. */
void inclusion_add_leaf(Inclusion *inclusion, const ProfileRow *row, Weight weight);
void inclusion_sum(Inclusion *inclusion, const WeighedStacks *tree);

/* Adds a total of another profile, whose row has been put in the numbers of this one. */
void inclusion_add_total(Inclusion *inclusion, const Total *total);

const Total *inclusion_totals(Inclusion *inclusion, size_t *count);
