/* What a reader of a comparison should know before believing it. */
#pragma once

#include "tools/views/diff/comparison.h"

/* An array of sentences. */
GPtrArray *comparison_caveats(const Comparison *comparison);
/* Adds only what each recording says of itself. */
void comparison_describe_sides(const Comparison *comparison, GPtrArray *notes);
