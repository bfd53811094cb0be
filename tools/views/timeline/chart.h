/* A timeline as a chart for the terminal, or as JSON or CSV. */
#pragma once

#include "tools/cli/format.h"
#include "tools/views/timeline/timeline.h"

#include <stdio.h>

/* `session` goes in the command that is suggested: see select_options_place_text(). */
void chart_write(Profile *profile, const Keys *keys, const GArray *intervals, Format format,
		 const char *session, FILE *out);
