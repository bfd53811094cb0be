/* Work on untrusted text that may crash or never end, done in a process of its own. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Fills in `output`, and gives a result from 1 to 255, or 0 for a failure. It runs after a fork, so
 * it may call malloc but nothing that takes another lock, such as g_string_new().
 */
typedef int ChildJob(const char *input, GString *output);

/*
 * Returns the job's result, or 0 when the job crashes, uses more than a quarter second of CPU time,
 * or cannot start.
 */
int child_job_run(ChildJob *job, const char *input, GString *output);
