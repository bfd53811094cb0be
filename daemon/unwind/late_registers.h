/*
 * Walks that start from a precise sample. Such a sample names the instruction that caused it, but
 * holds the registers from just after that instruction, which that address's rule does not fit.
 */
#pragma once

#include "daemon/unwind/walk.h"

/*
 * As walk_continue(), for any sample. If the walk is late, it first reads the sample's instruction
 * through `text_finder`, whose pages are those of rule_text_number().
 */
WalkOutcome walk_continue_late(Walk *walk, const StackCopy *copy, const CodeFinder *finder,
			       const CodeFinder *text_finder, UserStack *stack);
