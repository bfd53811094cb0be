/* A line of the log in words. They hold untrusted names, and are to be freed. */
#pragma once

#include "tools/query/log.h"

/* "cart (pid 7) crashed with SIGSEGV at address 0x8 in total": all but its time and service. */
char *log_line_text(const LogLine *line);

/* "build 5fbc12 replaced 2757f2" */
char *deploy_builds_text(const Deploy *deploy);
