/* The times and labels of a selection, as the server keeps them. */
#pragma once

#include "tools/query/selection.h"

/* The selection's range in seconds, widened to whole minutes. */
TimeRange scope_seconds(const Selection *selection);
/* Appends " AND ..." for each of the selection's labels. */
void scope_append_labels(const Selection *selection, GString *sql);
