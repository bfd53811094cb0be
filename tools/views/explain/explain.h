/* `tally explain` as a library call: what was unusual in a range of time, or around a moment. */
#pragma once

#include "tools/views/explain/finding.h"
#include "tools/views/explain/inquiry.h"

#define NO_MOMENT INT64_MIN

/* The inquiry's `history` is chosen here. `moment` is in ns since the epoch, or NO_MOMENT. */
bool explain(Inquiry inquiry, int64_t moment, Explanation *explanation, GError **error);
