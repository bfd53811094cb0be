/* The answer of `tally list`: the named events that match a pattern and that this machine has. */
#pragma once

#include "tools/cli/format.h"

typedef struct {
	const char *pattern; /* a kind, a glob or part of a name; NULL for all */
	bool all;	     /* also the events that cannot be counted here */
	Format format;
} ListOptions;

/* Prints to stdout, and adds a sentence to `notes` for what is left out. Gives how many matched. */
size_t event_listing_print(const ListOptions *options, GPtrArray *notes);
