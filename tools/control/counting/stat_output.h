/* Prints counts as text, JSON or CSV: once at the end, or after each interval. */
#pragma once

#include "tools/control/counting/counts.h"
#include "tools/control/counting/stat_options.h"

typedef struct StatOutput StatOutput;

/*
 * A file is written in place, so that intervals can be followed. Its old content stays until the
 * first print.
 */
StatOutput *stat_output_open(const StatOptions *options, GError **error);
void stat_output_free(StatOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StatOutput, stat_output_free)

/* `time` is the end of an interval, in ns from the start. False when the output takes no more. */
bool stat_output_print(StatOutput *output, const Counts *counts, uint64_t time);
bool stat_output_finish(StatOutput *output, GError **error);
