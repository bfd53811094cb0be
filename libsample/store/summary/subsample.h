/* Writes the rows of a summary that keep their stacks, one file's worth at a time. */
#pragma once

#include "libsample/store/encode/stack_tree.h"
#include "libsample/store/reader.h"
#include "libsample/store/summary/renumbering.h"
#include "libsample/store/summary/strata.h"

typedef struct {
	Packer *packer;
	Renumbering *ids;
	Strata *strata;
	StackTree *stacks;
	uint64_t kept;
	double variances[HEADER_MAX_COUNTERS];
} Subsample;

/*
 * Draws from a file that is loaded with READ_SAMPLES. Deep stacks mean fewer draws, so that they
 * take at most `node_limit` nodes. False when no number of draws is few enough.
 */
bool subsample_add(Subsample *subsample, Reader *reader, const Tables *tables, size_t node_limit);
