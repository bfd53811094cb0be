/* Shares the files of a pass among threads, watches them, and joins what they have read. */
#pragma once

#include "tools/query/files/worker.h"

/* `files` is of PassFile, oldest first. */
bool parallel_read(const Pass *pass, GArray *files, Profile *profile, Uncertainty *uncertainty,
		   const ProgressCallback *on_progress, GError **error);
