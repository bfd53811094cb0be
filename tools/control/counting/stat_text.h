/* Counts as a table for people. */
#pragma once

#include "tools/control/counting/counts.h"
#include "tools/control/counting/stat_options.h"

#include <stdio.h>

/* `time` is the end of an interval, in ns from the start. */
void stat_text_print(FILE *out, const StatOptions *options, const Counts *counts, uint64_t time);
