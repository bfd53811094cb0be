/* Shares the files of a pass among threads, watches them, and joins what they have read. */
#pragma once

#include "tools/query/files/lane.h"

/* `files` is of LaneFile, oldest first. */
bool lanes_read(const Pass *pass, GArray *files, Profile *profile, Spread *spread,
		const Watcher *watcher, GError **error);
