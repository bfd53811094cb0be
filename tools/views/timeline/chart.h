/* A timeline as a chart for the terminal, or as JSON or CSV. */
#pragma once

#include "tools/cli/format.h"
#include "tools/cli/terminal.h"
#include "tools/views/timeline/timeline.h"

#include <stdio.h>

/* `session` goes in the command that is suggested: see select_options_place_text(). */
void chart_write(Profile *profile, const Keys *keys, const GArray *intervals, Format format,
		 const char *session, FILE *out);

/* The width of the longest bar, in columns. */
unsigned chart_bar_width(const Terminal *terminal);
/* A time as --since reads it, with milliseconds if the intervals need them. The caller frees it. */
char *chart_moment_text(const Profile *profile, int64_t time);
