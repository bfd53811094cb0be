#include "tools/query/clickhouse/conditions.h"

#include "tools/query/clickhouse/row_binary.h"
#include "tools/query/clickhouse/schema.h"
#include "tools/query/clickhouse/sql.h"

#include <inttypes.h>

typedef struct {
	const char *name;
	const char *table; /* the name under which its matches are sent */
	SampleText text;
} TextColumn;

static void sent_table_clear(void *table)
{
	g_string_free(((SentTable *)table)->rows, TRUE);
}

void conditions_clear(Conditions *conditions)
{
	g_string_free(conditions->sql, TRUE);
	g_string_free(conditions->late, TRUE);
	g_array_unref(conditions->tables);
}

GBytes *conditions_select(ClickHouse *server, const Conditions *conditions, const char *sql,
			  GError **error)
{
	return clickhouse_select(server, sql, (const SentTable *)conditions->tables->data,
				 conditions->tables->len, error);
}

/* Adds an empty table of texts, and returns its rows to be filled. The conditions own them. */
static GString *add_table(Conditions *conditions, const char *name)
{
	SentTable table = { name, "text String", g_string_new(NULL) };
	g_array_append_val(conditions->tables, table);
	return table.rows;
}

static void append_range(GString *sql, TimeRange range)
{
	/* The conditions on `hour` alone let the server use its index. */
	g_string_append_printf(sql,
			       "hour >= toDateTime(%" PRId64 ") AND hour < toDateTime(%" PRId64 ")",
			       range.start / 3600 * 3600, range.end);
	if (range.start % 3600)
		g_string_append_printf(sql, " AND " SAMPLE_TIME_SQL " >= %" PRId64, range.start);
	if (range.end % 3600 && range.end != UINT32_MAX)
		g_string_append_printf(sql, " AND " SAMPLE_TIME_SQL " < %" PRId64, range.end);
}

static void append_numbers(GString *sql, const char *column, const GArray *numbers)
{
	if (!numbers)
		return;
	g_string_append_printf(sql, " AND toUInt32(%s) IN (", column);
	for (size_t i = 0; i < numbers->len; i++)
		g_string_append_printf(sql, "%s%u", i ? ", " : "",
				       g_array_index(numbers, uint32_t, i));
	g_string_append_c(sql, ')');
}

static void append_events(GString *sql, const GArray *events)
{
	for (size_t i = 0; i < events->len; i++) {
		g_string_append(sql, i ? ", " : " AND event IN (");
		sql_append_text(sql, g_array_index(events, SentEvent, i).name);
	}
	g_string_append_c(sql, ')');
}

static void append_hosts(Conditions *conditions, GHashTable *hosts)
{
	GString *rows = add_table(conditions, "chosen_hosts");
	GHashTableIter each;
	g_hash_table_iter_init(&each, hosts);
	for (void *host; g_hash_table_iter_next(&each, &host, NULL);)
		put_text(rows, host);
	g_string_append(conditions->sql, " AND host IN chosen_hosts");
}

/* The text of a service is its cgroup, and then its NAME_LABEL if it has one. */
static bool value_passes(const Selection *selection, SampleText text, const char *value)
{
	if (text != TEXT_SERVICE)
		return selection_passes(selection, text, value);
	g_auto(GStrv) parts = g_strsplit(value ?: "", NAME_LABEL, 2);
	return selection_passes_service(selection, parts[0], parts[0] ? parts[1] : NULL);
}

/* Fills the column's table from its values in `source`. */
static bool find_matches(ClickHouse *server, Conditions *conditions, const TextColumn *column,
			 const char *source, GError **error)
{
	g_autofree char *sql = g_strdup_printf("SELECT DISTINCT %s FROM %s", column->name, source);
	g_autoptr(GBytes) reply = conditions_select(server, conditions, sql, error);
	if (!reply)
		return false;
	GString *rows = add_table(conditions, column->table);
	g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
	Cursor cursor = rows_cursor(reply);
	while (cursor_left(&cursor)) {
		const char *text = take_text(&cursor, strings);
		if (value_passes(conditions->selection, column->text, text))
			put_text(rows, text);
	}
	return clickhouse_check_reply(&cursor, error);
}

static bool append_texts(ClickHouse *server, Conditions *conditions, const TextColumn *column,
			 GError **error)
{
	if (!selection_looks_at(conditions->selection, column->text))
		return true;
	g_autofree char *source = g_strconcat("samples WHERE ", conditions->sql->str, NULL);
	g_string_append_printf(conditions->sql, " AND %s IN %s", column->name, column->table);
	return find_matches(server, conditions, column, source, error);
}

static bool append_services(ClickHouse *server, Conditions *conditions, GError **error)
{
	if (!conditions->selection->services && !conditions->selection->containers)
		return true;
	TextColumn column = { "concat(cgroup, " LABEL_SQL(NAME_LABEL) ")", "chosen_services",
			      TEXT_SERVICE };
	g_autofree char *source = g_strconcat("samples WHERE ", conditions->sql->str, NULL);
	g_string_append_printf(conditions->late, " AND %s IN %s", column.name, column.table);
	return find_matches(server, conditions, &column, source, error);
}

static bool find_runtime_code(ClickHouse *server, Conditions *conditions, GError **error)
{
	g_autofree char *sql = g_strdup_printf("SELECT DISTINCT id FROM frames WHERE detail >= %d",
					       FRAME_OF_RUNTIME);
	g_autoptr(GBytes) ids = clickhouse_select(server, sql, NULL, 0, error);
	conditions->has_runtime_code = ids && g_bytes_get_size(ids);
	if (conditions->has_runtime_code) {
		SentTable table = { "runtime_code", "id UInt64",
				    g_string_new_len(g_bytes_get_data(ids, NULL),
						     (gssize)g_bytes_get_size(ids)) };
		g_array_append_val(conditions->tables, table);
	}
	return ids;
}

static bool append_images(ClickHouse *server, Conditions *conditions, GError **error)
{
	if (!selection_looks_at(conditions->selection, TEXT_IMAGE))
		return true;
	g_string_append_printf(conditions->late,
			       " AND (wait != 0%s OR leaf GLOBAL IN "
			       "(SELECT id FROM frames WHERE image IN chosen_images))",
			       conditions->has_runtime_code ? " OR " IN_RUNTIME_CODE_SQL : "");
	TextColumn column = { "image", "chosen_images", TEXT_IMAGE };
	return find_matches(server, conditions, &column, "frames", error);
}

bool conditions_make(ClickHouse *server, const Selection *selection, const Overview *overview,
		     Conditions *conditions, GError **error)
{
	*conditions = (Conditions){ selection, g_string_new(NULL), g_string_new(NULL),
				    .tables = g_array_new(FALSE, FALSE, sizeof(SentTable)) };
	g_array_set_clear_func(conditions->tables, sent_table_clear);
	append_range(conditions->sql, scope_seconds(selection));
	append_events(conditions->sql, overview->events);
	scope_append_labels(selection, conditions->late);
	if (overview->has_on_request && !selection->events)
		g_string_append(conditions->late, " AND NOT has(labels, '" ON_REQUEST_LABEL "')");
	append_numbers(conditions->sql, "pid", selection->pids);
	append_numbers(conditions->sql, "tid", selection->tids);
	append_numbers(conditions->sql, "cpu", selection->cpus);
	if (selection->waits)
		g_string_append_printf(conditions->sql, " AND bitTest(toUInt32(%u), wait)",
				       selection->waits);
	if (selection->hosts)
		append_hosts(conditions, overview->hosts);

	static const TextColumn columns[] = {
		{ "comm", "chosen_comms", TEXT_COMM },
		{ "process", "chosen_processes", TEXT_PROCESS },
		{ "cgroup", "chosen_cgroups", TEXT_CGROUP },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		if (!append_texts(server, conditions, &columns[i], error))
			return false;
	return append_services(server, conditions, error) &&
	       find_runtime_code(server, conditions, error) &&
	       append_images(server, conditions, error);
}
