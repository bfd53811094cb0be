#include "tools/query/store.h"

#include "tools/query/clickhouse/server_source.h"
#include "tools/query/files/local_source.h"

struct QueryStore {
	QuerySource *source;
	char *path;
};

void location_clear(Location *location)
{
	g_free(location->path);
	server_clear(&location->server);
	debug_options_clear(&location->debug);
}

static QuerySource *open_source(const Location *location, GError **error)
{
	if (!location->server.url)
		return local_source_open(location->path, &location->debug, error);
#ifdef HAVE_FLEET
	return server_source_open(&location->server);
#else
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED,
		    "this tally cannot read from a server: it was built with --disable-fleet");
	return NULL;
#endif
}

QueryStore *query_store_open(const Location *location, GError **error)
{
	QuerySource *source = open_source(location, error);
	if (!source)
		return NULL;
	QueryStore *store = g_new(QueryStore, 1);
	*store = (QueryStore){ source, g_strdup(location->path) };
	return store;
}

void query_store_close(QueryStore *store)
{
	store->source->free(store->source);
	g_free(store->path);
	g_free(store);
}

const char *query_store_path(const QueryStore *store)
{
	return store->path;
}

static int64_t time_after(int64_t start, int64_t offset)
{
	return start + MIN(offset, INT64_MAX - 1 - start);
}

bool query_store_settle_times(QueryStore *store, Selection *selection, GError **error)
{
	if (!selection->since_is_offset && !selection->until_is_offset)
		return true;
	int64_t start;
	if (!store->source->find_start(store->source, &start, error))
		return false;
	if (selection->since_is_offset)
		selection->since = time_after(start, selection->since);
	if (selection->until_is_offset)
		selection->until = time_after(start, selection->until);
	selection->since_is_offset = selection->until_is_offset = false;
	return true;
}

Profile *query_store_ask(QueryStore *store, const Query *query, const Watcher *watcher,
			 GError **error)
{
	Query settled = *query;
	if (!query_store_settle_times(store, &settled.selection, error))
		return NULL;
	return store->source->answer(store->source, &settled, watcher, error);
}
