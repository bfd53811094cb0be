/* A summary's exact totals by time. Their step grows until they are few enough. */
#pragma once

#include "libsample/store/format/rows.h"

typedef struct {
	GArray *rows; /* StoredRow, merged as far as `merged` */
	size_t merged;
	size_t limit;
	uint64_t step;
} Series;

Series series_start(size_t limit);
void series_clear(Series *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

/* Makes the step at least `step`. Call it before adding rows whose times were rounded to that. */
void series_widen(Series *series, uint64_t step);
/* `label` takes the place of the row's thread. False when no step makes the rows few enough. */
bool series_add(Series *series, const StoredRow *row, uint64_t resolution, uint32_t label);
void series_put(Series *series, Packer *packer, TimeRange span);
