/* All of `tally compare` but its flags. */
#pragma once

#include "tools/views/compare/outcome.h"
#include "tools/views/diff/diff.h"

enum {
	EXIT_CANNOT_TELL = 4
};

typedef struct {
	const Command *command;
	Settings *settings;
	char *const *lines; /* the shell commands of A and B */
	PairPlan plan;
	const Diff *diff;   /* which rows to show, and in which format */
	const char *output; /* NULL for stdout */
} CompareOptions;

/* Prints any failure itself, and gives the exit status. */
int compare_run(const CompareOptions *options);
