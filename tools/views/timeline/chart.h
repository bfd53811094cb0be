/* A timeline as a chart for the terminal, or as JSON or CSV. */
#pragma once

#include "tools/cli/format.h"
#include "tools/cli/terminal.h"
#include "tools/views/timeline/timeline.h"

#include <stdio.h>

/* `session` goes in the command that is suggested: see select_options_place_text(). */
void chart_write(Profile *profile, const Keys *keys, const GArray *intervals, Format format,
		 const char *session, FILE *out);

/* In columns, for the longest. */
unsigned chart_bar_width(const Terminal *terminal);
/* As --since reads it back: with milliseconds where the intervals need them. To be freed. */
char *chart_moment_text(const Profile *profile, int64_t time);
