/* The log as a table for people, or as JSON or CSV. */
#pragma once

#include "tools/cli/format.h"
#include "tools/query/log.h"

#include <stdio.h>

/* CSV has no room for the log's notes. */
void log_write(const Log *log, Format format, FILE *out);
