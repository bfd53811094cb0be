/* A connection to ClickHouse's HTTP interface. Each call gives a whole answer, or an error. */
#pragma once

#include "libsample/image/cursor.h"
#include "tools/query/query.h"
#include "tools/query/server_options.h"

#define FLEET_ERROR fleet_error_quark()
GQuark fleet_error_quark(void);

typedef enum {
	FLEET_ERROR_FAILED,
	FLEET_ERROR_AWAY,     /* busy or out of reach: worth trying again */
	FLEET_ERROR_NO_TABLE, /* or no database */
} FleetError;

typedef struct ClickHouse ClickHouse;

/* Connects when first used. `options` must outlive it. */
ClickHouse *clickhouse_new(const ServerOptions *options);
void clickhouse_free(ClickHouse *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClickHouse, clickhouse_free)

const ServerOptions *clickhouse_options(const ClickHouse *server);
/* `on_progress` is called while each request runs, and may cancel it. It may be NULL. */
void clickhouse_watch(ClickHouse *server, const ProgressCallback *on_progress);

/* A statement that has no result. It runs outside our database, which may not exist yet. */
bool clickhouse_execute(ClickHouse *server, const char *sql, GError **error);

/* A table that travels with a query. */
typedef struct {
	const char *name;
	const char *columns; /* "id UInt64" */
	GString *rows;	     /* RowBinary */
} SentTable;

/* The result, as RowBinary. */
GBytes *clickhouse_select(ClickHouse *server, const char *sql, const SentTable *tables,
			  size_t table_count, GError **error);

/* `target` is a table and its columns; `blocks` is RowBinary as insertion.c compresses it. */
bool clickhouse_insert(ClickHouse *server, const char *target, const GString *blocks,
		       GError **error);

/* Fails unless a reply was read to its end and no further. */
bool clickhouse_check_reply(const Cursor *reply, GError **error);
