/* The query that has the server sum its samples by what a profile tells apart, and its rows. */
#pragma once

#include "tools/query/clickhouse/conditions.h"

typedef enum {
	COLUMN_EVENT,
	COLUMN_TIME,
	COLUMN_HOST,
	COLUMN_PROCESS,
	COLUMN_COMM,
	COLUMN_CGROUP,
	COLUMN_NAME_LABEL,
	COLUMN_USER_LABEL,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_CPU,
	COLUMN_WAIT,
	COLUMN_TRUNCATED,
	COLUMN_LEAF,
	COLUMN_CALLERS,
	COLUMN_COUNT
} SumColumn;

typedef struct {
	uint64_t numbers[COLUMN_COUNT];
	const char *texts[COLUMN_COUNT];
	Weight weight;
} Sum;

/* `keys` has the SQL to group by for each column, or NULL for a column that is left out. */
typedef struct {
	const char *keys[COLUMN_COUNT];
	size_t event_count;
	bool has_all_stacks;
} SumQuery;

/* The strings of the result live as long as `profile`. */
SumQuery sum_query_make(Profile *profile, const Overview *overview, const Conditions *conditions);
/* The query's keys, separated by commas. To be freed. */
char *sum_query_keys(const SumQuery *query);
/* False after the last row, and at a malformed one. Empties `strings`, and puts the texts there. */
bool sum_query_take(const SumQuery *query, Cursor *reply, GStringChunk *strings, Sum *sum);
