/* Counts in ocount's two layouts. Both have the signature of StatOptions.print_text. */
#pragma once

#include "tools/control/counting/counts.h"
#include "tools/control/counting/stat_options.h"

#include <stdio.h>

void count_layout_table(FILE *out, const StatOptions *options, const Counts *counts, uint64_t time);
void count_layout_brief(FILE *out, const StatOptions *options, const Counts *counts, uint64_t time);
