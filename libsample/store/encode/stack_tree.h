/*
 * The stacks of one file. Their callers form a prefix tree, and a stack is a leaf frame under one
 * node of that tree. Stack ids start at 1; 0 is the empty stack.
 */
#pragma once

#include "libsample/store/encode/frame_codes.h"
#include "libsample/store/format/chunk.h"
#include "libsample/store/sample.h"

typedef struct StackTree StackTree;

StackTree *stack_tree_new(void);
void stack_tree_free(StackTree *tree);

/* Starts a segment, whose frames `frames` must have defined. Returns the first id it will give. */
uint32_t stack_tree_begin(StackTree *tree, const FrameCodes *frames);
/* `numbers` runs from the outermost frame to the leaf. */
uint32_t stack_tree_intern(StackTree *tree, const uint32_t *numbers, size_t depth);
/* Ends the segment, and defines what is new. `span` is that of the batch's rows. */
void stack_tree_put(StackTree *tree, Packer *packer, TimeRange span);

/* Whether it takes about the memory that `node_limit` nodes do. */
bool stack_tree_is_full(const StackTree *tree, uint32_t node_limit);
