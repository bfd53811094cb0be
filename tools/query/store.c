#include "tools/query/store.h"

#include "tools/profile/builder.h"
#include "tools/profile/intake.h"
#include "tools/query/clickhouse/server_source.h"
#include "tools/query/files/local_source.h"
#include "tools/query/live_query.h"
#include "tools/query/nearest.h"
#include "tools/query/residents.h"

struct QueryStore {
	QuerySource *source;
	char *path;
};

void location_clear(Location *location)
{
	g_free(location->path);
	server_options_clear(&location->server);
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

static void name_ways_to_ask_less(const QueryStore *store, const Query *query, GError **error)
{
	bool has_stacks =
		store->path ? query->detail.flags & DETAIL_STACKS && !query->detail.inclusive_keys
			    : intake_needs_stacks(query->detail);
	bool estimate_helps = has_stacks && !query_may_estimate(query);
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_TOO_LARGE,
		    "%s answer would need more than 256 MB of memory\n"
		    "%s less with --since and --until, %s.",
		    estimate_helps ? "an exact" : "the",
		    estimate_helps ? "Add --estimate, or select" : "Select",
		    !has_stacks	  ? "or group by fewer keys"
		    : store->path ? "--comm or --focus"
				  : "--host or --label");
}

Profile *query_store_ask(QueryStore *store, const Query *query, const ProgressCallback *on_progress,
			 GError **error)
{
	Query settled = *query;
	if (!query_store_settle_times(store, &settled.selection, error))
		return NULL;
	g_autoptr(GError) failure = NULL;
	Profile *profile = live_query_answer(store->source, &settled, on_progress, &failure);
	if (profile && !residents_add(store->source, &settled, on_progress, profile, &failure))
		g_clear_pointer(&profile, profile_free);
	if (g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_TOO_LARGE))
		name_ways_to_ask_less(store, query, error);
	else if (failure)
		g_propagate_error(error, g_steal_pointer(&failure));
	if (profile && !profile->row_count && profile->coverage.unselected) {
		g_autofree char *nearest = nearest_describe(store->source, &settled, on_progress);
		profile->nearest = profile_intern(profile, nearest);
	}
	return profile;
}
