#include "tools/query/clickhouse/server_source.h"

#include "tools/query/clickhouse/sums.h"

#include <curl/curl.h>

typedef struct {
	QuerySource source;
	ServerOptions server;
} ServerSource;

static Profile *answer(QuerySource *source, const Query *query, const ProgressCallback *on_progress,
		       GError **error)
{
	g_autoptr(ClickHouse) connection = clickhouse_new(&((ServerSource *)source)->server);
	clickhouse_watch(connection, on_progress);
	g_autoptr(GError) failure = NULL;
	Profile *profile = sums_load(connection, query, &failure);
	if (g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_TOO_LARGE) &&
	    query_may_estimate(query) && query->accuracy != ACCURACY_ESTIMATE) {
		g_clear_error(&failure);
		Query estimate = *query;
		estimate.accuracy = ACCURACY_ESTIMATE;
		profile = sums_load(connection, &estimate, &failure);
	}
	if (failure)
		g_propagate_error(error, g_steal_pointer(&failure));
	return profile;
}

static bool find_start(G_GNUC_UNUSED QuerySource *source, G_GNUC_UNUSED int64_t *start,
		       GError **error)
{
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED,
		    "a time with + counts from the start of a recording, and a server has none\n"
		    "Give --since a time, such as 03:12 or '10m ago'.");
	return false;
}

static void source_free(QuerySource *source)
{
	server_options_clear(&((ServerSource *)source)->server);
	g_free(source);
	curl_global_cleanup();
}

QuerySource *server_source_open(const ServerOptions *server)
{
	/* libcurl would do this at the first connection, where it is not thread-safe. */
	curl_global_init(CURL_GLOBAL_DEFAULT);
	ServerSource *self = g_new(ServerSource, 1);
	*self = (ServerSource){ { answer, find_start, source_free }, server_options_copy(server) };
	return &self->source;
}
