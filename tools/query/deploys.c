#include "tools/query/deploys.h"

#include "tools/profile/buckets.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/own_code.h"

#define LEAST_STAND_IN (10 * NS_PER_SECOND)

enum {
	MOST_INTERVALS = 300,
	/* With fewer, that a build was not seen before or after says nothing. */
	LEAST_SAMPLES = 10,
	/* The old build may finish its requests for this long. */
	OVERLAP_SECONDS = 60,
};

typedef struct {
	QueryStore *store;
	Query query;
	const Watcher *watcher;
} Asker;

/* A build while it ran: at first in one interval, and then for as long as no other took over. */
typedef struct {
	const char *service, *program, *id;
	TimeRange seen;

	uint64_t samples;
} Stint;

static int by_program_and_time(const void *left, const void *right)
{
	const Stint *a = left, *b = right;
	return g_strcmp0(a->service, b->service) ?: strcmp(a->program, b->program) ?:
		(a->seen.start > b->seen.start) - (a->seen.start < b->seen.start);
}

static bool is_same_program(const Stint *a, const Stint *b)
{
	return a->service == b->service && a->program == b->program;
}

static GArray *list_sightings(const Profile *profile)
{
	g_auto(InternTable) table = intern_table_make(sizeof(Stint), offsetof(Stint, samples));
	for (const ProfileRow *row = profile->rows; row < profile->rows + profile->row_count;
	     row++) {
		const ProfileImage *image =
			profile_frame_image(profile, profile->nodes[row->stack].frame);
		if (!row->time || !image->build_id || !image_is_of_program(&image->info))
			continue;
		Stint key = { profile->threads[row->thread].service, image->name, image->build_id,
			      .seen = { row->time, row->time + profile->detail.bucket_length } };
		Stint *sighting = intern_table_item(&table, intern_table_add(&table, &key));
		sighting->samples += row->weight.samples;
	}
	GArray *sightings = g_array_new(FALSE, FALSE, sizeof(Stint));
	g_array_append_vals(sightings, table.items, table.count);
	g_array_sort(sightings, by_program_and_time);
	return sightings;
}

/* Whether `other` took the place of a build for all of a pause, and did not just run in it. */
static bool stood_in(const Stint *other, TimeRange pause, int64_t interval)
{
	int64_t alone = MIN(other->seen.end, pause.end) - MAX(other->seen.start, pause.start);
	return other->samples >= LEAST_SAMPLES && alone >= LEAST_STAND_IN &&
	       pause.end - pause.start - alone <= MAX(LEAST_STAND_IN, 2 * interval);
}

/* NULL if it is new, or is back after another build ran in its place, as in a rollback. */
static Stint *stint_to_extend(GArray *stints, const Stint *sighting)
{
	Stint *all = (Stint *)stints->data, *own = NULL;
	size_t at = stints->len;
	for (; !own && at && is_same_program(&all[at - 1], sighting); at--)
		own = all[at - 1].id == sighting->id ? &all[at - 1] : NULL;
	for (size_t i = at + 1; own && i < stints->len; i++)
		if (stood_in(&all[i], (TimeRange){ own->seen.end, sighting->seen.start },
			     sighting->seen.end - sighting->seen.start))
			return NULL;
	return own;
}

/* By service and program, and then the oldest first. Its strings are the profile's. */
static GArray *list_stints(const Profile *profile)
{
	g_autoptr(GArray) sightings = list_sightings(profile);
	GArray *stints = g_array_new(FALSE, FALSE, sizeof(Stint));
	for (size_t i = 0; i < sightings->len; i++) {
		const Stint *sighting = &g_array_index(sightings, Stint, i);
		Stint *stint = stint_to_extend(stints, sighting);
		if (stint) {
			stint->seen.end = sighting->seen.end;
			stint->samples += sighting->samples;
		} else {
			g_array_append_vals(stints, sighting, 1);
		}
	}
	size_t kept = 0;
	for (size_t i = 0; i < stints->len; i++)
		if (g_array_index(stints, Stint, i).samples >= LEAST_SAMPLES)
			g_array_index(stints, Stint, kept++) = g_array_index(stints, Stint, i);
	return g_array_set_size(stints, kept);
}

static bool replaces(const Stint *later, const Stint *earlier, int64_t interval)
{
	int64_t overlap = MAX(OVERLAP_SECONDS * NS_PER_SECOND, 2 * interval);
	return is_same_program(later, earlier) && later->id != earlier->id &&
	       later->seen.start > earlier->seen.start && later->seen.end > earlier->seen.end &&
	       earlier->seen.end <= later->seen.start + overlap;
}

static void deploy_clear(void *data)
{
	Deploy *deploy = data;
	g_free(deploy->service);
	g_free(deploy->program);
	g_free(deploy->old_build);
	g_free(deploy->new_build);
}

static Profile *ask(const Asker *asker, TimeRange range, GError **error)
{
	Query query = asker->query;
	query.selection.events = NULL;
	query.selection.since = range.start;
	query.selection.until = range.end;
	query.detail =
		detail_with_intervals(DETAIL_FOR_PEOPLE | DETAIL_SERVICE, range, MOST_INTERVALS);
	return query_store_ask(asker->store, &query, asker->watcher, error);
}

/* Looks again at the interval in which the new build was first seen, and the one before it. */
static bool refine_start(const Asker *asker, Deploy *deploy, int64_t interval, GError **error)
{
	if (interval <= NS_PER_SECOND)
		return true;
	TimeRange around = { deploy->after.start - interval, deploy->after.start + interval };
	g_autoptr(Profile) profile = ask(asker, around, error);
	if (!profile)
		return false;
	g_autoptr(GArray) sightings = list_sightings(profile);
	for (size_t i = sightings->len; i-- > 0;) {
		const Stint *sighting = &g_array_index(sightings, Stint, i);
		if (g_str_equal(sighting->id, deploy->new_build) &&
		    !g_strcmp0(sighting->service, deploy->service))
			deploy->after.start = sighting->seen.start;
	}
	return true;
}

GArray *deploys_find(QueryStore *store, const Query *query, const Watcher *watcher, GError **error)
{
	Asker asker = { store, *query, watcher };
	g_autoptr(Profile) profile =
		ask(&asker, (TimeRange){ query->selection.since, query->selection.until }, error);
	if (!profile)
		return NULL;
	g_autoptr(GArray) stints = list_stints(profile);
	g_autoptr(GArray) deploys = g_array_new(FALSE, FALSE, sizeof(Deploy));
	g_array_set_clear_func(deploys, deploy_clear);
	int64_t interval = profile->detail.bucket_length;
	for (size_t i = 1; i < stints->len; i++) {
		const Stint *later = &g_array_index(stints, Stint, i), *earlier = later - 1;
		if (!replaces(later, earlier, interval))
			continue;
		Deploy found = { g_strdup(later->service),
				 g_strdup(later->program),
				 g_strdup(earlier->id),
				 g_strdup(later->id),
				 earlier->seen,
				 later->seen };
		Deploy *deploy = &g_array_index(g_array_append_val(deploys, found), Deploy,
						deploys->len - 1);
		if (!refine_start(&asker, deploy, interval, error))
			return NULL;
		deploy->before.end = MIN(deploy->before.end, deploy->after.start);
		deploy->after.end = MIN(deploy->after.end, profile->end);
	}
	return g_steal_pointer(&deploys);
}
