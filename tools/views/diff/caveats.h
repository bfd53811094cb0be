/* What a reader of a comparison should know before believing it. */
#pragma once

#include "tools/views/diff/comparison.h"

/* Gives an array of sentences, which owns them. */
GPtrArray *comparison_caveats(const Comparison *comparison);
/* Adds to `notes` only each profile's own notes, and none on the comparison. */
void comparison_describe_sides(const Comparison *comparison, GPtrArray *notes);
