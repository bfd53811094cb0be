#include "tools/query/clickhouse/definition_table.h"

#include "tools/query/clickhouse/row_binary.h"

DefinitionTable definition_table_make(void)
{
	return (DefinitionTable){ intern_table_make(sizeof(Definition), sizeof(uint64_t)), NULL };
}

void definition_table_clear(DefinitionTable *table)
{
	intern_table_clear(&table->entries);
	g_clear_pointer(&table->reply, g_bytes_unref);
}

Definition *definition_table_entry(DefinitionTable *table, uint64_t id)
{
	return intern_table_item(&table->entries, intern_table_add(&table->entries, &id));
}

bool definition_table_fetch(DefinitionTable *table, ClickHouse *server, const char *sql,
			    void (*skip_columns)(Cursor *), GError **error)
{
	if (!table->entries.count)
		return true;
	g_autoptr(GString) ids = g_string_new(NULL);
	for (uint32_t i = 0; i < table->entries.count; i++)
		put_unsigned(ids, ((Definition *)intern_table_item(&table->entries, i))->id, 8);
	table->reply = clickhouse_select(server, sql, &(SentTable){ "wanted", "id UInt64", ids }, 1,
					 error);
	if (!table->reply)
		return false;

	Cursor cursor = rows_cursor(table->reply);
	while (cursor_left(&cursor)) {
		Definition *entry = definition_table_entry(table, cursor_u64(&cursor));
		const uint8_t *row = cursor.at;
		skip_columns(&cursor);
		if (!cursor.failed && (!entry->row || *row > *entry->row)) {
			entry->row = row;
			entry->row_size = cursor.at - row;
		}
	}
	return clickhouse_check_reply(&cursor, error);
}
