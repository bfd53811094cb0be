/* A whole FrameRow, encoded as bytes in its page, for what a compact Rule cannot say. */
#pragma once

#include "daemon/unwind/frame_row.h"

typedef struct {
	uint8_t return_column;
	bool is_signal_frame;
	FrameRow row;
} GeneralRule;

void general_rule_encode(const UnwindEntry *entry, const FrameRow *row, GByteArray *encoded);

/* The expressions in `general` point into the page. */
void general_rule_decode(const RulePage *page, const Rule *rule, GeneralRule *general);
/* Whether general_rule_decode() would read only bytes of the page. */
bool general_rule_is_sound(const RulePage *page, const Rule *rule);
