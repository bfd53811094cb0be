#include "tools/query/clickhouse/scope.h"

#include "tools/query/clickhouse/schema.h"
#include "tools/query/clickhouse/sql.h"

TimeRange scope_seconds(const Selection *selection)
{
	/* Samples without a time are stored at 0, and lie in no range that has a start. */
	int64_t start =
		selection->since == INT64_MIN ? 0 : MAX(schema_seconds(selection->since), 60);
	int64_t last = schema_seconds(selection->until - 1);
	return (TimeRange){ start / 60 * 60, MIN((last / 60 + 1) * 60, UINT32_MAX) };
}

void scope_append_labels(const Selection *selection, GString *sql)
{
	for (char *const *label = selection->labels; label && *label; label++) {
		g_string_append(sql, " AND has(labels, ");
		sql_append_text(sql, *label);
		g_string_append_c(sql, ')');
	}
}
