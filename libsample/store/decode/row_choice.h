/* Which of a file's rows a reader gives: its samples, its totals by leaf, or its totals by time. */
#pragma once

#include "libsample/store/decode/decoder.h"
#include "libsample/store/format/chunk.h"
#include "libsample/store/reader.h"

typedef struct {
	TimeRange range;
	ReadDetail detail;
	bool totals;	  /* the totals by leaf are given in place of all samples */
	TimeRange series; /* the part of the range in which the totals by time are given instead */
} RowChoice;

/* Whether the totals by leaf of a file with this `span` can answer such a request. */
bool totals_serve(TimeRange span, TimeRange range, ReadDetail detail);
/* Whether a summary's totals by time can. `step` is as for reader_set_step(). */
bool series_serves(const SummaryInfo *summary, ReadDetail detail, uint64_t step);

bool row_choice_takes_chunk(const RowChoice *choice, const Chunk *chunk);
/*
 * Keeps the chosen `rows` of a chunk of that type, and turns the file's ids into indexes of the
 * tables. False when some were malformed, such as by a time outside the file's `span`.
 */
bool row_choice_apply(const RowChoice *choice, const Decoder *decoder, ChunkType type,
		      TimeRange span, GArray *rows);
