#include "tools/query/files/local_source.h"

#include "libsample/store/history/plan.h"
#include "tools/query/files/load.h"

typedef struct {
	QuerySource source;
	char *path;
	DebugOptions debug_options;

	/*
	 * A profile goes on using its debug info, so profiles that are alive at the same time each
	 * get their own.
	 */
	GMutex lock;
	GPtrArray *debug_pool; /* of SharedDebug */
} LocalSource;

static SharedDebug *borrow_debug(LocalSource *self, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
	for (size_t i = 0; i < self->debug_pool->len; i++)
		if (shared_debug_is_idle(self->debug_pool->pdata[i]))
			return shared_debug_ref(self->debug_pool->pdata[i]);
	SharedDebug *debug = shared_debug_new(&self->debug_options, self->path, error);
	if (debug)
		g_ptr_array_add(self->debug_pool, shared_debug_ref(debug));
	return debug;
}

static Profile *answer(QuerySource *source, const Query *query, const ProgressCallback *on_progress,
		       GError **error)
{
	LocalSource *self = (LocalSource *)source;
	if (query->selection.labels) {
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED,
			    "%s has no labels: samples get them when they are pushed", self->path);
		return NULL;
	}
	g_autoptr(SharedDebug) debug = borrow_debug(self, error);
	return debug ? load_profile(self->path, query, debug, on_progress, error) : NULL;
}

static bool find_start(QuerySource *source, int64_t *start, GError **error)
{
	LocalSource *self = (LocalSource *)source;
	g_autoptr(ReadPlan) plan =
		read_plan_new(self->path, &(ReadRequest){ .range = ALL_TIME }, error);
	*start = plan ? plan->span.start : 0;
	return plan;
}

static void source_free(QuerySource *source)
{
	LocalSource *self = (LocalSource *)source;
	g_ptr_array_unref(self->debug_pool);
	g_mutex_clear(&self->lock);
	debug_options_clear(&self->debug_options);
	g_free(self->path);
	g_free(self);
}

QuerySource *local_source_open(const char *path, const DebugOptions *debug, GError **error)
{
	LocalSource *self = g_new0(LocalSource, 1);
	self->source = (QuerySource){ answer, find_start, source_free };
	self->path = g_strdup(path);
	g_mutex_init(&self->lock);
	self->debug_pool = g_ptr_array_new_with_free_func((GDestroyNotify)shared_debug_unref);
	if (debug_options_copy(debug, &self->debug_options, error))
		return &self->source;
	source_free(&self->source);
	return NULL;
}
