/* Applies a selection, but for its range of time, to the rows of one sample file. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/profile/shared_debug.h"
#include "tools/query/selection.h"

typedef struct Filter Filter;

/* What a reader must load for a filter of this selection to work. */
ReadDetail filter_read_detail(const Selection *selection, const Header *header);

/* All four arguments must outlive the filter. */
Filter *filter_new(const Selection *selection, const Header *header, const Tables *tables,
		   SharedDebug *debug);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

bool filter_accepts(Filter *filter, const StoredRow *row);
/* As filter_accepts(), but without --focus and --ignore. */
bool filter_accepts_unfocused(Filter *filter, const StoredRow *row);
/* Judges the row by its host, cgroup, service and container alone. */
bool filter_accepts_cgroup(Filter *filter, const StoredRow *row);
