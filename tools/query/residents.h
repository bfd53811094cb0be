/* Compares the memory that each process first touched with the real change in its resident size. */
#pragma once

#include "tools/query/source.h"

/* Fills `profile->residents` if the query asks for them, and the profile has growth-bytes. */
bool residents_add(QuerySource *source, const Query *query, const ProgressCallback *on_progress,
		   Profile *profile, GError **error);
