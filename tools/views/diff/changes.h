/* A comparison as text, JSON or CSV. */
#pragma once

#include "tools/views/diff/comparison.h"
#include "tools/views/report/cutoff.h"

#include <stdio.h>

/* The threshold is on a change, as a share of the larger total. */
void changes_write(const Comparison *comparison, Format format, Cutoff cutoff, FILE *out);

/* What grew beyond noise by `percent` of the baseline's total, as a sentence to free, or NULL. */
char *changes_regression(const Comparison *comparison, double percent);
