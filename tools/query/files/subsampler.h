/*
 * Draws a weighted subsample of rows as they are read, so that fewer stacks need to be kept. Each
 * counter's rows are cut into cells of a number of samples. One row of each cell is drawn, with a
 * chance in proportion to its weight, and gets the weight of the whole cell. So any sum is
 * unbiased, and each counter's total stays exact.
 */
#pragma once

#include "libsample/store/tables.h"

typedef struct Subsampler Subsampler;

/* For the rows of one file. The same file always gives the same draws. */
Subsampler *subsampler_new(const Header *header, double samples_per_cell);
void subsampler_free(Subsampler *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subsampler, subsampler_free)

/* True if `row` ends a cell. It is then replaced by the row that was drawn. */
bool subsampler_add(Subsampler *self, StoredRow *row);
/* After the last row: ends a cell that is still open. False when none is. */
bool subsampler_finish_cell(Subsampler *self, StoredRow *drawn);
