/* `tally diff` as a library: its options, and the comparison that they ask for. */
#pragma once

#include "tools/cli/command.h"
#include "tools/cli/format.h"
#include "tools/views/diff/comparison.h"
#include "tools/views/report/cutoff.h"

enum {
	EXIT_REGRESSION = 3
};

/* An error of this domain means that --fail-above was exceeded: all the output is written. */
#define REGRESSION_ERROR regression_error_quark()
GQuark regression_error_quark(void);

typedef struct Diff Diff;

Diff *diff_new(void);
void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

/* Rows for a command's popt table: all its flags, or those that only choose the rows. */
struct poptOption diff_options(Diff *diff);
struct poptOption diff_row_options(Diff *diff);

/* Call after command_parse(). Any format will do. Fails with a usage error. */
bool diff_parse(Diff *diff, Format format, GError **error);

Format diff_format(const Diff *diff);
Cutoff diff_cutoff(const Diff *diff);

/* What the options need of both profiles. */
Detail diff_detail(const Diff *diff);

/* As comparison_new(). For `by_time`, see CompareBy. */
Comparison *diff_compare(const Diff *diff, Profile *before, Profile *after, bool by_time,
			 GError **error);
/* Writes the comparison in the format that diff_parse() was given. */
bool diff_print(const Diff *diff, const Comparison *comparison, FILE *out, GError **error);
/* Compares, writes to stdout or `path`, and applies the gate. */
bool diff_write(const Diff *diff, Profile *before, Profile *after, bool by_time, const char *path,
		GError **error);

/* As command_finish(), but a regression gives EXIT_REGRESSION. */
int diff_finish(const Command *command, const GError *error);
