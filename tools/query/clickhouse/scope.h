/* The times and labels of a selection, as the server keeps them. */
#pragma once

#include "tools/query/selection.h"

/* Its range in seconds, widened to whole minutes. */
TimeRange scope_seconds(const Selection *selection);
/* " AND ..." for each of its labels. */
void scope_append_labels(const Selection *selection, GString *sql);
