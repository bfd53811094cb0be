/*
 * Answers for live-bytes, which is stored as its changes: what was allocated, what was freed, and
 * what processes held when they ended. It is worked out above the sources, so all of them have it.
 */
#pragma once

#include "tools/query/source.h"

/* Gives the source's own answer, unless the query or the samples call for live-bytes. */
Profile *live_query_answer(QuerySource *source, const Query *query,
			   const ProgressCallback *on_progress, GError **error);
