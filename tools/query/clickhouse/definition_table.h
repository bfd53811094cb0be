/* The ids of frames or stacks that rows refer to, and the fetching of what they stand for. */
#pragma once

#include "tools/profile/intern_table.h"
#include "tools/query/clickhouse/connection.h"

typedef struct {
	uint64_t id;
	uint32_t index; /* this and `marks` are the caller's to use; both start at 0 */
	uint8_t marks;
} Definition;

/* Of Definition. */
typedef InternTable DefinitionTable;

DefinitionTable definition_table_make(void);
/* Adds the id if it is new. Valid until the next new id. */
Definition *definition_table_entry(DefinitionTable *table, uint64_t id);

typedef struct {
	const char *sql;   /* selects `id` and more columns where `id IN wanted`, each id once */
	size_t batch_size; /* ids to a request, which bounds the size of a reply */
	/* Reads the columns after the id. */
	bool (*take)(void *data, Definition *entry, Cursor *columns, GError **error);
	void *data;
} DefinitionQuery;

/* Ids that the server has no row for are passed over. */
bool definition_table_fetch(DefinitionTable *table, ClickHouse *server,
			    const DefinitionQuery *query, GError **error);
