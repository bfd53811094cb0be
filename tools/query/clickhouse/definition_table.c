#include "tools/query/clickhouse/definition_table.h"

#include "tools/query/clickhouse/row_binary.h"

#include <stdlib.h>

DefinitionTable definition_table_make(void)
{
	return intern_table_make(sizeof(Definition), sizeof(uint64_t));
}

Definition *definition_table_entry(DefinitionTable *table, uint64_t id)
{
	return intern_table_item(table, intern_table_add(table, &id));
}

static bool fetch_batch(DefinitionTable *table, ClickHouse *server, const DefinitionQuery *query,
			GString *ids, GError **error)
{
	SentTable wanted = { "wanted", "id UInt64", ids };
	g_autoptr(GBytes) reply = clickhouse_select(server, query->sql, &wanted, 1, error);
	if (!reply)
		return false;
	Cursor cursor = rows_cursor(reply);
	while (cursor_left(&cursor))
		if (!query->take(query->data, definition_table_entry(table, cursor_u64(&cursor)),
				 &cursor, error))
			return false;
	return clickhouse_check_reply(&cursor, error);
}

static int compare_ids(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
	return (a > b) - (a < b);
}

bool definition_table_fetch(DefinitionTable *table, ClickHouse *server,
			    const DefinitionQuery *query, GError **error)
{
	size_t count = table->count;
	g_autofree uint64_t *ids = g_new(uint64_t, count + 1);
	for (uint32_t i = 0; i < count; i++)
		ids[i] = ((const Definition *)intern_table_item(table, i))->id;
	/* Sorted as the server's index is, so that each batch reads another part of the table. */
	qsort(ids, count, sizeof *ids, compare_ids);
	for (size_t first = 0; first < count; first += query->batch_size) {
		g_autoptr(GString) batch = g_string_new(NULL);
		for (size_t i = first; i < MIN(first + query->batch_size, count); i++)
			put_unsigned(batch, ids[i], 8);
		if (!fetch_batch(table, server, query, batch, error))
			return false;
	}
	return true;
}
