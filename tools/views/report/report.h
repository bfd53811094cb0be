/* `tally report` as a library: its options, and the view of a profile that they ask for. */
#pragma once

#include "tools/cli/format.h"
#include "tools/profile/keys.h"

#include <popt.h>
#include <stdio.h>

typedef struct Report Report;

Report *report_new(void);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* A row for a command's popt table: --by, --tree, --limit and the rest, but not --format. */
struct poptOption report_options(Report *report);

/* Call after command_parse(). Fails with a usage error. */
bool report_parse(Report *report, Format format, GError **error);

/* What the chosen view needs of the profile. */
Detail report_detail(const Report *report);

/* Text goes through the pager when `out` is a terminal. A failure writes nothing. */
bool report_write(const Report *report, Profile *profile, FILE *out, GError **error);
