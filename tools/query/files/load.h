/* Answers a query from a session or an archive: exactly or by an estimate, and from which files. */
#pragma once

#include "tools/profile/shared_debug.h"
#include "tools/query/query.h"

Profile *load_profile(const char *path, const Query *query, SharedDebug *debug,
		      const ProgressCallback *on_progress, GError **error);
