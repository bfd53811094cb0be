/* Recognises the rows that a Rule can hold, which are nearly all. */
#pragma once

#include "daemon/unwind/frame_row.h"

/*
 * Changes `rule` from that of the entry's row before, if any, to that of `row`. It becomes of kind
 * RULE_GENERAL, and no more, when it cannot hold the row.
 */
void compact_rule_advance(Rule *rule, const UnwindEntry *entry, const FrameRow *row,
			  uint16_t machine);
