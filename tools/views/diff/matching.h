/* The rows of a comparison's two sides, brought together by their keys. */
#pragma once

#include "tools/views/diff/comparison.h"

typedef struct Matching Matching;

/* The comparison must have its `before` and `after` set. The keys' texts go into its `texts`. */
Matching *matching_new(Comparison *comparison);
void matching_free(Matching *matching);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matching, matching_free)

uint32_t matching_count(const Matching *matching);
/* A row's key values and growth with callees; nothing is estimated yet. */
Change matching_change(const Matching *matching, uint32_t row);

/* A weight for each part of before, and then for each part of after. */
const Weight *matching_weights(const Matching *matching, uint32_t row);
const Weight *matching_totals(const Matching *matching);
