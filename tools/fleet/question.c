#include "tools/fleet/question.h"

#include "tools/fleet/schema.h"
#include "tools/fleet/sql.h"

TimeRange question_seconds(const Question *question)
{
	/* Samples without a time are stored at 0, and lie in no range that has a start. */
	int64_t start = question->since == INT64_MIN ? 0 : MAX(schema_seconds(question->since), 60);
	int64_t last = schema_seconds(question->until - 1);
	return (TimeRange){ start / 60 * 60, MIN((last / 60 + 1) * 60, UINT32_MAX) };
}

void question_append_labels(const Question *question, GString *sql)
{
	for (char *const *label = question->labels; label && *label; label++) {
		g_string_append(sql, " AND has(labels, ");
		sql_append_text(sql, *label);
		g_string_append_c(sql, ')');
	}
}
