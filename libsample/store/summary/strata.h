/*
 * Draws a weighted subsample. The rows of each stratum, a counter in a cgroup, are cut into cells
 * of about equal weight, in the order that they come. One row of each cell is drawn, with a chance
 * in proportion to its weight, and gets the weight of the whole cell. So any sum is unbiased, and
 * each stratum keeps its exact weight. A row that fills a cell alone is kept as it is.
 */
#pragma once

#include "libsample/store/tables.h"

typedef struct Strata Strata;

/* `random` must outlive it. */
Strata *strata_new(GRand *random);
void strata_free(Strata *strata);

/* The rows that follow refer to `tables`, which must last until the next call. */
void strata_begin(Strata *strata, const Tables *tables);

/* First count all rows of all files, then share out about `draws`, and then draw from each file. */
void strata_count(Strata *strata, const StoredRow *row);
void strata_share_out(Strata *strata, const Header *header, size_t draws);

/*
 * Offers a row for drawing. If it ends a cell, that cell's row is appended to `drawn`. Cells are
 * `width` times as wide as usual.
 */
void strata_draw(Strata *strata, const StoredRow *row, double width, GArray *drawn);
/* Ends the open cells, whose rows refer to the file in hand. */
void strata_end_cells(Strata *strata, GArray *drawn);
