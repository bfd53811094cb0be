/* Rows of the server's frames or stacks, fetched by id. */
#pragma once

#include "tools/profile/intern_table.h"
#include "tools/query/clickhouse/connection.h"

typedef struct {
	uint64_t id;
	const uint8_t *row; /* its columns after the id; NULL when the server has none */
	uint32_t row_size;
	uint32_t index; /* for the user, as is the next; both start at 0 */
	uint8_t marks;
} Definition;

typedef struct {
	InternTable entries;
	GBytes *reply;
} DefinitionTable;

DefinitionTable definition_table_make(void);
void definition_table_clear(DefinitionTable *table);

/* Adds the id if it is new. Valid until the next new id. */
Definition *definition_table_entry(DefinitionTable *table, uint64_t id);

/*
 * Call once. `sql` selects `id` and more columns where `id IN wanted`, and `skip_columns` reads
 * past those columns. Of several rows with one id, that with the highest next byte is kept.
 */
bool definition_table_fetch(DefinitionTable *table, ClickHouse *server, const char *sql,
			    void (*skip_columns)(Cursor *), GError **error);
