/*
 * The one way to read samples: a session, an archive or a server, kept open between queries. It
 * answers from several threads at once, sees what was written since, and neither prints nor exits.
 */
#pragma once

#include "tools/debuginfo/options.h"
#include "tools/query/query.h"
#include "tools/query/server_options.h"

/* Where samples are. A copy borrows the strings. */
typedef struct {
	char *path; /* of a session or an archive, unless there is a `server.url` */
	ServerOptions server;
	DebugOptions debug;
} Location;

void location_clear(Location *location);

typedef struct QueryStore QueryStore;

/* Copies `location`. A location that cannot be read may not fail until the first query. */
QueryStore *query_store_open(const Location *location, GError **error);
/* No query may be running. Profiles may outlive it. */
void query_store_close(QueryStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueryStore, query_store_close)

/* The path of the store's session or archive; NULL for a server. */
const char *query_store_path(const QueryStore *store);

/*
 * The profile is the caller's, for one thread at a time. A range of time that misses all samples is
 * an error that shows what is held; no samples for another reason is not. `on_progress` may be
 * NULL.
 */
Profile *query_store_ask(QueryStore *store, const Query *query, const ProgressCallback *on_progress,
			 GError **error);
/* Turns the selection's offsets into times, as asking does by itself. */
bool query_store_settle_times(QueryStore *store, Selection *selection, GError **error);
