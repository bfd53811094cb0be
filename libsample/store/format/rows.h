/*
 * Rows as a segment of a chunk. Here a row's `node` is the id of its stack in the file, or in
 * totals that of its leaf frame. `frame` is not stored, and `waker_node` is a stack's id too.
 */
#pragma once

#include "libsample/store/format/chunk.h"
#include "libsample/store/tables.h"

/* Whether they differ in nothing but stack, count, weight and the details of waits. */
bool rows_share_group(const StoredRow *a, const StoredRow *b);
/* Sorts the StoredRows of `rows` by all but their stacks. */
void rows_group(GArray *rows);
/*
 * Sorts them as rows_put() needs, and adds up those that differ only in count, weight and longest
 * wait. Estimated rows stay apart, as their sum would overstate their variance.
 */
void rows_merge(GArray *rows);

/*
 * Writes merged rows as one segment, and returns their span. Stack ids from `first_new` on take no
 * bytes where they first appear, if they do so in order.
 */
TimeRange rows_put(Columns *out, const GArray *rows, uint64_t resolution, uint32_t first_new);
/* Replaces the content of `rows` with the next segment. False when that is malformed. */
bool rows_take(Cursors *in, uint64_t resolution, GArray *rows);
