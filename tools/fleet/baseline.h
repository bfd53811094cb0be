/* What tally fleet diff compares with: another range of time, or other hosts or labels. */
#pragma once

#include "tools/fleet/question.h"
#include "tools/views/diff/sides.h"

typedef struct {
	Sides ranges; /* only its times */
	GStrv hosts, labels;
} Baseline;

void baseline_clear(Baseline *baseline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Baseline, baseline_clear)

/*
 * `before` is `after` but for what the baseline says, and borrows from both. A range that is open
 * towards the other is closed, in either. Fails with a usage error.
 */
bool baseline_apply(Baseline *baseline, Question *before, Question *after, GError **error);
