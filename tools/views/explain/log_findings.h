/* Makes findings from the lines of the log. Those of deploys are made in wording.h. */
#pragma once

#include "tools/query/log.h"
#include "tools/views/explain/finding.h"
#include "tools/views/explain/inquiry.h"

/*
 * Roughly the seconds of CPU time that the line is as important as, or 0 if it is routine. `log`
 * must cover the whole history.
 */
double line_importance(const Log *log, const LogLine *line);

bool finding_of_line(const Inquiry *inquiry, const Log *log, LogLine *line, Finding *finding,
		     GError **error);
