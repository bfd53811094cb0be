#include "tools/query/clickhouse/schema.h"

#include "tools/query/clickhouse/row_binary.h"

/*
 * All are ReplacingMergeTrees, so a row that is sent again replaces itself. The version column is
 * one that can only grow, so that a late or partial copy never replaces a fuller one.
 *
 * All are sharded by host, definitions through `placement`. Sharding those by id would turn each
 * push into a tiny insert on every shard, which is what ClickHouse bears worst.
 */
static const struct {
	const char *name;
	const char *columns;
	const char *version;
	const char *layout;
	const char *shard_by;
} tables[] = {
	[TABLE_FRAMES] = { "frames",
			   "id UInt64, detail UInt8, seen Date, placement UInt16, kind UInt8, image String, "
			   "build_id String, symbol String, symbol_offset UInt64, address UInt64, "
			   "is_return UInt8, functions Array(String), files Array(String), "
			   "lines Array(UInt32), start_lines Array(UInt32)",
			   "seen", "ORDER BY (id, detail) SETTINGS index_granularity = 1024",
			   "placement" },
	[TABLE_STACKS] = { "stacks",
			   "id UInt64, seen Date, placement UInt16, frame_ids Array(UInt64)",
			   "seen", "ORDER BY id SETTINGS index_granularity = 1024", "placement" },
	[TABLE_SAMPLES] = { "samples",
			    "hour DateTime, minute UInt8, series UInt64, host String, "
			    "labels Array(String), event String, unit String, process String, "
			    "comm String, cgroup String, pid UInt32, wait UInt8, truncated UInt8, "
			    "leaf UInt64, callers UInt64, tid UInt32, cpu UInt16, samples UInt32, "
			    "value UInt64",
			    "value",
			    "PARTITION BY toDate(hour, 'UTC') "
			    "ORDER BY (hour, host, series, leaf, callers, tid, cpu, minute)",
			    "cityHash64(host)" },
	[TABLE_FILES] = { "files",
			  "host String, labels Array(String), run String, run_number UInt32, "
			  "sequence UInt32, size UInt64, sent_rows UInt64, complete UInt8, "
			  "since DateTime, until DateTime, samples UInt64, lost UInt64, throttled UInt64, "
			  "events Array(String), units Array(String)",
			  "sent_rows", "ORDER BY (host, run, sequence, labels)",
			  "cityHash64(host)" },
};

static G_GNUC_PRINTF(3, 4) bool execute(ClickHouse *server, GError **error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *sql = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return clickhouse_execute(server, sql, error);
}

/* In a cluster the plain name is the Distributed table, so no query sees one shard by mistake. */
static bool create_table(ClickHouse *server, Table table, GError **error)
{
	const char *database = clickhouse_options(server)->database;
	const char *cluster = clickhouse_options(server)->cluster;
	const char *name = tables[table].name;
	if (!execute(server, error,
		     "CREATE TABLE IF NOT EXISTS `%s`.%s%s (%s) ENGINE = ReplacingMergeTree(%s) %s",
		     database, name, cluster ? "_shard" : "", tables[table].columns,
		     tables[table].version, tables[table].layout))
		return false;
	return !cluster || execute(server, error,
				   "CREATE TABLE IF NOT EXISTS `%s`.%s (%s) "
				   "ENGINE = Distributed('%s', '%s', '%s_shard', %s)",
				   database, name, tables[table].columns, cluster, database, name,
				   tables[table].shard_by);
}

static bool check_cluster_exists(ClickHouse *server, const char *cluster, GError **error)
{
	g_autofree char *sql = g_strdup_printf(
		"SELECT cluster FROM system.clusters WHERE cluster = '%s'", cluster);
	g_autoptr(GBytes) reply = clickhouse_select(server, sql, NULL, 0, error);
	if (reply && !g_bytes_get_size(reply))
		g_set_error(error, FLEET_ERROR, FLEET_ERROR_FAILED,
			    "the server's remote_servers has no cluster named %s", cluster);
	return reply && g_bytes_get_size(reply);
}

/* The view comes last, so where it exists all tables do. */
static bool create_all(ClickHouse *server, GError **error)
{
	const ServerOptions *options = clickhouse_options(server);
	if (!execute(server, error, "CREATE DATABASE IF NOT EXISTS `%s`", options->database) ||
	    (options->cluster && !check_cluster_exists(server, options->cluster, error)))
		return false;
	for (Table table = 0; table < G_N_ELEMENTS(tables); table++)
		if (!create_table(server, table, error))
			return false;
	return execute(server, error,
		       "CREATE VIEW IF NOT EXISTS `%s`.about AS "
		       "SELECT toUInt32(%d) AS version, '%s' AS cluster",
		       options->database, SCHEMA_VERSION, options->cluster ? options->cluster : "");
}

bool schema_check(ClickHouse *server, GError **error)
{
	const ServerOptions *options = clickhouse_options(server);
	g_autoptr(GBytes) reply =
		clickhouse_select(server, "SELECT version, cluster FROM about", NULL, 0, error);
	if (!reply)
		return false;
	g_autoptr(GStringChunk) strings = g_string_chunk_new(64);
	Cursor cursor = rows_cursor(reply);
	uint32_t version = cursor_u32(&cursor);
	const char *cluster = take_text(&cursor, strings);
	if (!clickhouse_check_reply(&cursor, error))
		return false;
	if (version != SCHEMA_VERSION)
		g_set_error(error, FLEET_ERROR, FLEET_ERROR_FAILED,
			    "the tables in %s are of version %u, and this tally knows version %d",
			    options->database, version, SCHEMA_VERSION);
	else if (options->cluster && g_strcmp0(cluster, options->cluster) != 0)
		g_set_error(error, FLEET_ERROR, FLEET_ERROR_FAILED,
			    "the tables in %s were created for %s%s, not for the cluster %s",
			    options->database, cluster ? "the cluster " : "one server",
			    cluster ? cluster : "", options->cluster);
	else
		return true;
	return false;
}

bool schema_ensure(ClickHouse *server, GError **error)
{
	g_autoptr(GError) problem = NULL;
	if (schema_check(server, &problem))
		return true;
	if (g_error_matches(problem, FLEET_ERROR, FLEET_ERROR_NO_TABLE))
		return create_all(server, error) && schema_check(server, error);
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

char *schema_target(Table table)
{
	GString *target = g_string_new(tables[table].name);
	g_auto(GStrv) columns = g_strsplit(tables[table].columns, ", ", -1);
	for (char **column = columns; *column; column++)
		g_string_append_printf(target, "%s%.*s", column == columns ? " (" : ", ",
				       (int)strcspn(*column, " "), *column);
	g_string_append_c(target, ')');
	return g_string_free(target, FALSE);
}

uint32_t schema_seconds(int64_t time)
{
	return CLAMP(time / NS_PER_SECOND, 0, UINT32_MAX);
}
