/* Which lines of the log are findings, and their sentences and commands. Deploys aside. */
#pragma once

#include "tools/query/log.h"
#include "tools/views/explain/finding.h"
#include "tools/views/explain/inquiry.h"

/* Roughly the seconds that it is worth; 0 for what is routine. `log` is of all the history. */
double line_importance(const Log *log, const LogLine *line);

bool finding_of_line(const Inquiry *inquiry, const Log *log, LogLine *line, Finding *finding,
		     GError **error);
