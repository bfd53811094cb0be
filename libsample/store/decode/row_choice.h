/* Which of a file's rows a reader gives: its samples, its totals by leaf, or its totals by time. */
#pragma once

#include "libsample/store/decode/decoder.h"
#include "libsample/store/format/chunk.h"
#include "libsample/store/reader.h"

typedef struct {
	TimeRange range;
	ReadDetail detail;
	bool totals;	  /* they take the place of all samples */
	TimeRange series; /* where the totals by time do */
} RowChoice;

bool totals_serve(TimeRange span, TimeRange range, ReadDetail detail);
bool series_serves(const SummaryInfo *summary, ReadDetail detail, uint64_t step);

bool row_choice_takes_chunk(const RowChoice *choice, const Chunk *chunk);
/*
 * Keeps the chosen `rows` of a chunk of that type, and turns the file's ids into indexes of the
 * tables. False when some were malformed, such as by a time outside the file's `span`.
 */
bool row_choice_apply(const RowChoice *choice, const Decoder *decoder, ChunkType type,
		      TimeRange span, GArray *rows);
