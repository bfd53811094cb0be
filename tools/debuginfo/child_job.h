/* Work on untrusted text that may crash or never end, done in a process of its own. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Fills in `output`, and gives a result from 1 to 255, or 0 for a failure. It may call malloc, but
 * nothing that takes another lock, as g_string_new() does.
 */
typedef int ChildJob(const char *input, GString *output);

/* Gives 0 too when the job crashes, uses more than a quarter second of CPU time, or cannot start.
 */
int child_job_run(ChildJob *job, const char *input, GString *output);
