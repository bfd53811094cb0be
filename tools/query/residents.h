/* Sets each process's first touches of memory beside the real change in what it has resident. */
#pragma once

#include "tools/query/source.h"

/* Fills `profile->residents` if the query asks for them, and the profile has growth-bytes. */
bool residents_add(QuerySource *source, const Query *query, const Watcher *watcher,
		   Profile *profile, GError **error);
