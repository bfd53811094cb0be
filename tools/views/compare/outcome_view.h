/* The outcome of `tally compare` as text, JSON or a page. */
#pragma once

#include "tools/views/compare/outcome.h"
#include "tools/views/diff/changes.h"

/* `rows` says where the change is. It is NULL when a side has no samples. */
bool outcome_write(const Outcome *outcome, const Comparison *rows, Format format, Cutoff cutoff,
		   FILE *out, GError **error);
