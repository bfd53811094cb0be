/* Recognises the rows that a Rule can hold, which are nearly all. */
#pragma once

#include "daemon/unwind/frame_row.h"

/*
 * Makes `rule` the rule for `row`. On entry it holds the rule for the entry's previous row, if
 * there was one. If a Rule cannot hold the row, it gets the kind RULE_GENERAL and nothing else.
 */
void compact_rule_advance(Rule *rule, const UnwindEntry *entry, const FrameRow *row,
			  uint16_t machine);
