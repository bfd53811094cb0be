/* Puts a line of the log into words. The texts hold untrusted names, and the caller frees them. */
#pragma once

#include "tools/query/log.h"

/* "cart (pid 7) crashed with SIGSEGV at address 0x8 in total": all but its time and service. */
char *log_line_text(const LogLine *line);

/* "build 5fbc12 replaced 2757f2" */
char *deploy_builds_text(const Deploy *deploy);
