/*
 * The interface of a source of samples, such as a session or a server. Its functions run on several
 * threads at once.
 */
#pragma once

#include "tools/query/query.h"

typedef struct QuerySource QuerySource;

/* The first member of each source's own type. */
struct QuerySource {
	/* The query's times are not offsets. */
	Profile *(*answer)(QuerySource *source, const Query *query,
			   const ProgressCallback *on_progress, GError **error);
	/* When the first sample held was taken, in ns since the epoch. */
	bool (*find_start)(QuerySource *source, int64_t *start, GError **error);
	void (*free)(QuerySource *source);
};
