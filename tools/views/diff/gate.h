/* What makes `tally diff --fail-above` fail. */
#pragma once

#include "tools/views/diff/comparison.h"

/*
 * What grew beyond noise by `percent` of the baseline's total, as a sentence to free, or NULL. The
 * comparison must be `for_gate`.
 */
char *gate_find_regression(const Comparison *comparison, double percent);
