/* Recognises the rows that a Rule can hold, which are nearly all. */
#pragma once

#include "daemon/unwind/frame_row.h"

/* A Rule of kind RULE_GENERAL, and no more, when it cannot. */
Rule compact_rule(const UnwindEntry *entry, const FrameRow *row, uint16_t machine);
