/* Applies a selection, but for its range of time, to the rows of one sample file. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/profile/selection.h"

typedef struct Filter Filter;

/* What it needs a reader to load. */
ReadDetail filter_read_detail(const Selection *selection, const Header *header);

/* All four must outlive it. */
Filter *filter_new(const Selection *selection, const Header *header, const Tables *tables,
		   DebugInfo *debug);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

bool filter_accepts(Filter *filter, const StoredRow *row);

/* Whether the samples of a counter belong to `event`, as people type it. */
bool counter_is_of_event(const Header *header, uint32_t counter, const char *event);
bool counter_is_selected(const Header *header, uint32_t counter, const Selection *selection);
bool counter_is_off_cpu(const CounterInfo *counter);
/* The counter that measures CPU time, or NO_INDEX. */
uint32_t header_timer(const Header *header);
