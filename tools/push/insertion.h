/*
 * Rows on their way into one table. They are compressed as they come, and sent in large batches.
 * After a failure, any of them may have been stored.
 */
#pragma once

#include "tools/query/clickhouse/schema.h"

#include <zstd.h>

typedef struct {
	GString *rows; /* append RowBinary here, with every column in the order of schema.c */

	ClickHouse *server;
	Table table;
	ZSTD_CCtx *zstd;
	GString *blocks;
} Insertion;

Insertion insertion_start(ClickHouse *server, Table table);
void insertion_clear(Insertion *insertion);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Insertion, insertion_clear)

/* Call after each row. */
bool insertion_end_row(Insertion *insertion, GError **error);
/* Once it succeeds, every shard has stored its rows. */
bool insertion_finish(Insertion *insertion, GError **error);
