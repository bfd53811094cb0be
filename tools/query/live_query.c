#include "tools/query/live_query.h"

#include "tools/profile/builder.h"
#include "tools/profile/counters.h"
#include "tools/profile/live_bytes.h"
#include "tools/profile/merge.h"

typedef struct {
	QuerySource *source;
	const ProgressCallback *on_progress;
	Query query;
} QueryContext;

static Profile *ask(const QueryContext *context, Query query, char **events, GError **error)
{
	query.selection.events = events;
	return context->source->answer(context->source, &query, context->on_progress, error);
}

static bool is_live(const char *event)
{
	return g_ascii_strcasecmp(event, LIVE_EVENT) == 0;
}

/* Always asks for an exact answer: a difference of two estimates would be mostly noise. */
static Profile *ask_live(const QueryContext *context, GError **error)
{
	char *events[] = { LIVE_EVENT, NULL };
	Query query = context->query;
	query.accuracy = ACCURACY_EXACT;
	query.detail.flags &= ~DETAIL_FIRST_EVENT;
	g_autoptr(Profile) profile = ask(context, query, events, error);
	if (profile && query.selection.since != INT64_MIN) {
		/*
		 * The first answer has settled the range and its buckets. Ask again from the start
		 * of time, with all earlier changes going into the first bucket.
		 */
		g_autoptr(Profile) in_range = g_steal_pointer(&profile);
		query.selection.since = INT64_MIN;
		query.detail.bucket_length = in_range->detail.bucket_length;
		query.detail.most_buckets = 0;
		if ((profile = ask(context, query, events, error)))
			profile->start = in_range->start;
	}
	if (!profile)
		return NULL;
	profile_compute_live_bytes(profile, profile->end >= query.selection.until);
	return g_steal_pointer(&profile);
}

/* `others` are the events beside live-bytes, and `place` is where that comes among them. */
static Profile *ask_both(QueryContext *context, GPtrArray *others, guint place, GError **error)
{
	/* Sums over stacks cannot be subtracted as they are read. */
	context->query.detail.inclusive_keys = 0;
	bool first_only = context->query.detail.flags & DETAIL_FIRST_EVENT;
	if (!others->len || (first_only && place == 0))
		return ask_live(context, error);
	g_ptr_array_add(others, NULL);
	g_autoptr(Profile) profile = ask(context, context->query, (char **)others->pdata, error);
	if (!profile || first_only)
		return g_steal_pointer(&profile);
	g_autoptr(Profile) live = ask_live(context, error);
	if (!live)
		return NULL;
	live->coverage = (Coverage){ 0 };
	memset(live->cuts, 0, sizeof live->cuts);
	profile_merge(profile, live);
	if (place == 0)
		profile_put_event_first(profile, profile->event_count - 1);
	return g_steal_pointer(&profile);
}

Profile *live_query_answer(QuerySource *source, const Query *query,
			   const ProgressCallback *on_progress, GError **error)
{
	QueryContext context = { source, on_progress, *query };
	char **events = query->selection.events;
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	guint place = NO_INDEX;
	for (char **event = events; event && *event; event++) {
		if (is_live(*event))
			place = MIN(place, others->len);
		else
			g_ptr_array_add(others, *event);
	}
	if (place != NO_INDEX)
		return ask_both(&context, others, place, error);

	g_autoptr(Profile) profile = ask(&context, *query, events, error);
	if (!profile || events || profile_find_event(profile, ALLOC_EVENT) == NO_INDEX ||
	    query->detail.flags & DETAIL_FIRST_EVENT || profile->precision.estimated)
		return g_steal_pointer(&profile);
	for (uint32_t i = 0; i < profile->event_count; i++)
		g_ptr_array_add(others, (char *)profile->events[i].name);
	return ask_both(&context, others, others->len, error);
}
