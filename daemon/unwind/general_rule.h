/* A whole FrameRow, kept as a text of bytes in its page, for what a compact Rule cannot say. */
#pragma once

#include "daemon/unwind/frame_row.h"

typedef struct {
	uint8_t return_column;
	bool is_signal_frame;
	FrameRow row;
} GeneralRule;

void general_rule_encode(const UnwindEntry *entry, const FrameRow *row, GByteArray *text);

/* Its expressions point into the page. */
void general_rule_decode(const RulePage *page, const Rule *rule, GeneralRule *general);
/* Whether that would read only the page. */
bool general_rule_is_sound(const RulePage *page, const Rule *rule);
