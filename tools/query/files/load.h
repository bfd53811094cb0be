/* Reads the selected samples of a session's files into a profile. */
#pragma once

#include "libsample/store/sample_files.h"
#include "tools/profile/shared_debug.h"
#include "tools/query/query.h"

bool load_files(Profile *profile, SampleFiles *files, const Query *query, SharedDebug *debug,
		const Watcher *watcher, GError **error);
