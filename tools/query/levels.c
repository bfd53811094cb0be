#include "tools/query/levels.h"

#include "tools/profile/builder.h"
#include "tools/profile/counters.h"
#include "tools/profile/level.h"
#include "tools/profile/merge.h"

typedef struct {
	QuerySource *source;
	const Watcher *watcher;
	Query query;
} Asker;

static Profile *ask(const Asker *asker, Query query, char **events, GError **error)
{
	query.selection.events = events;
	return asker->source->answer(asker->source, &query, asker->watcher, error);
}

static bool is_live(const char *event)
{
	return g_ascii_strcasecmp(event, LIVE_EVENT) == 0;
}

/* A difference of two estimates would be mostly noise. */
static Profile *ask_live(const Asker *asker, GError **error)
{
	char *events[] = { LIVE_EVENT, NULL };
	Query query = asker->query;
	query.accuracy = ACCURACY_EXACT;
	query.detail.flags &= ~DETAIL_FIRST_EVENT;
	g_autoptr(Profile) profile = ask(asker, query, events, error);
	if (profile && query.selection.since != INT64_MIN) {
		/* That has settled the range and its buckets. All earlier changes join the first.
		 */
		g_autoptr(Profile) in_range = g_steal_pointer(&profile);
		query.selection.since = INT64_MIN;
		query.detail.bucket_length = in_range->detail.bucket_length;
		query.detail.most_buckets = 0;
		if ((profile = ask(asker, query, events, error)))
			profile->start = in_range->start;
	}
	if (!profile)
		return NULL;
	profile_settle_level(profile, profile->end >= query.selection.until);
	return g_steal_pointer(&profile);
}

/* `others` are the events beside live-bytes, and `place` is where that comes among them. */
static Profile *ask_both(Asker *asker, GPtrArray *others, guint place, GError **error)
{
	/* Sums over stacks cannot be subtracted as they are read. */
	asker->query.detail.inclusive_keys = 0;
	bool first_only = asker->query.detail.flags & DETAIL_FIRST_EVENT;
	if (!others->len || (first_only && place == 0))
		return ask_live(asker, error);
	g_ptr_array_add(others, NULL);
	g_autoptr(Profile) profile = ask(asker, asker->query, (char **)others->pdata, error);
	if (!profile || first_only)
		return g_steal_pointer(&profile);
	g_autoptr(Profile) live = ask_live(asker, error);
	if (!live)
		return NULL;
	live->coverage = (Coverage){ 0 };
	memset(live->cuts, 0, sizeof live->cuts);
	profile_merge(profile, live);
	if (place == 0)
		profile_put_event_first(profile, profile->event_count - 1);
	return g_steal_pointer(&profile);
}

Profile *levels_answer(QuerySource *source, const Query *query, const Watcher *watcher,
		       GError **error)
{
	Asker asker = { source, watcher, *query };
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
		return ask_both(&asker, others, place, error);

	g_autoptr(Profile) profile = ask(&asker, *query, events, error);
	if (!profile || events || profile_find_event(profile, ALLOC_EVENT) == NO_INDEX ||
	    query->detail.flags & DETAIL_FIRST_EVENT || profile->precision.estimated)
		return g_steal_pointer(&profile);
	for (uint32_t i = 0; i < profile->event_count; i++)
		g_ptr_array_add(others, (char *)profile->events[i].name);
	return ask_both(&asker, others, others->len, error);
}
