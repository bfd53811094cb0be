/* For a selection that matches nothing: the values nearest to its patterns that samples do have. */
#pragma once

#include "tools/query/source.h"

/* A sentence for each filter that no sample of the range passes; or NULL. To be freed. */
char *nearest_describe(QuerySource *source, const Query *query,
		       const ProgressCallback *on_progress);
