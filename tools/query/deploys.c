#include "tools/query/deploys.h"

#include "tools/profile/buckets.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/own_code.h"

#define LEAST_STAND_IN (10 * NS_PER_SECOND)

enum {
	MOST_INTERVALS = 300,
	/*
	 * A build with fewer samples is ignored: that it was not seen earlier or later would prove
	 * nothing.
	 */
	LEAST_SAMPLES = 10,
	/* The old build may finish its requests for this long. */
	OVERLAP_SECONDS = 60,
};

typedef struct {
	QueryStore *store;
	Query query;
	const ProgressCallback *on_progress;
} QueryContext;

/*
 * A time in which a build ran. list_sightings() gives one for each interval, and list_periods()
 * joins those for as long as no other build took over.
 */
typedef struct {
	const char *service, *program, *id;
	TimeRange seen;

	uint64_t samples;
} BuildPeriod;

static int by_program_and_time(const void *left, const void *right)
{
	const BuildPeriod *a = left, *b = right;
	return g_strcmp0(a->service, b->service) ?: strcmp(a->program, b->program) ?:
		(a->seen.start > b->seen.start) - (a->seen.start < b->seen.start);
}

static bool is_same_program(const BuildPeriod *a, const BuildPeriod *b)
{
	return a->service == b->service && a->program == b->program;
}

static GArray *list_sightings(const Profile *profile)
{
	g_auto(InternTable) table =
		intern_table_make(sizeof(BuildPeriod), offsetof(BuildPeriod, samples));
	for (const ProfileRow *row = profile->rows; row < profile->rows + profile->row_count;
	     row++) {
		const ProfileImage *image =
			profile_frame_image(profile, profile->nodes[row->stack].frame);
		if (!row->time || !image->build_id || !image_is_of_program(&image->info))
			continue;
		BuildPeriod key = {
			profile->threads[row->thread].service, image->name, image->build_id,
			.seen = { row->time, row->time + profile->detail.bucket_length }
		};
		BuildPeriod *sighting = intern_table_item(&table, intern_table_add(&table, &key));
		sighting->samples += row->weight.samples;
	}
	GArray *sightings = g_array_new(FALSE, FALSE, sizeof(BuildPeriod));
	g_array_append_vals(sightings, table.items, table.count);
	g_array_sort(sightings, by_program_and_time);
	return sightings;
}

/* Whether `other` took the place of a build for all of a pause, and did not just run in it. */
static bool stood_in(const BuildPeriod *other, TimeRange pause, int64_t interval)
{
	int64_t alone = MIN(other->seen.end, pause.end) - MAX(other->seen.start, pause.start);
	return other->samples >= LEAST_SAMPLES && alone >= LEAST_STAND_IN &&
	       pause.end - pause.start - alone <= MAX(LEAST_STAND_IN, 2 * interval);
}

/*
 * The period that `sighting` continues. NULL if its build is new, or is back after another ran in
 * its place, as in a rollback.
 */
static BuildPeriod *period_to_extend(GArray *periods, const BuildPeriod *sighting)
{
	BuildPeriod *all = (BuildPeriod *)periods->data, *own = NULL;
	size_t at = periods->len;
	for (; !own && at && is_same_program(&all[at - 1], sighting); at--)
		own = all[at - 1].id == sighting->id ? &all[at - 1] : NULL;
	for (size_t i = at + 1; own && i < periods->len; i++)
		if (stood_in(&all[i], (TimeRange){ own->seen.end, sighting->seen.start },
			     sighting->seen.end - sighting->seen.start))
			return NULL;
	return own;
}

/* By service and program, and then the oldest first. Its strings are the profile's. */
static GArray *list_periods(const Profile *profile)
{
	g_autoptr(GArray) sightings = list_sightings(profile);
	GArray *periods = g_array_new(FALSE, FALSE, sizeof(BuildPeriod));
	for (size_t i = 0; i < sightings->len; i++) {
		const BuildPeriod *sighting = &g_array_index(sightings, BuildPeriod, i);
		BuildPeriod *period = period_to_extend(periods, sighting);
		if (period) {
			period->seen.end = sighting->seen.end;
			period->samples += sighting->samples;
		} else {
			g_array_append_vals(periods, sighting, 1);
		}
	}
	size_t kept = 0;
	for (size_t i = 0; i < periods->len; i++)
		if (g_array_index(periods, BuildPeriod, i).samples >= LEAST_SAMPLES)
			g_array_index(periods, BuildPeriod, kept++) =
				g_array_index(periods, BuildPeriod, i);
	return g_array_set_size(periods, kept);
}

static bool replaces(const BuildPeriod *later, const BuildPeriod *earlier, int64_t interval)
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

static Profile *ask(const QueryContext *context, TimeRange range, GError **error)
{
	Query query = context->query;
	query.selection.events = NULL;
	query.selection.since = range.start;
	query.selection.until = range.end;
	query.detail =
		detail_with_intervals(DETAIL_FOR_PEOPLE | DETAIL_SERVICE, range, MOST_INTERVALS);
	return query_store_ask(context->store, &query, context->on_progress, error);
}

/* Looks again at the interval in which the new build was first seen, and the one before it. */
static bool refine_start(const QueryContext *context, Deploy *deploy, int64_t interval,
			 GError **error)
{
	if (interval <= NS_PER_SECOND)
		return true;
	TimeRange around = { deploy->after.start - interval, deploy->after.start + interval };
	g_autoptr(Profile) profile = ask(context, around, error);
	if (!profile)
		return false;
	g_autoptr(GArray) sightings = list_sightings(profile);
	for (size_t i = sightings->len; i-- > 0;) {
		const BuildPeriod *sighting = &g_array_index(sightings, BuildPeriod, i);
		if (g_str_equal(sighting->id, deploy->new_build) &&
		    !g_strcmp0(sighting->service, deploy->service))
			deploy->after.start = sighting->seen.start;
	}
	return true;
}

GArray *deploys_find(QueryStore *store, const Query *query, const ProgressCallback *on_progress,
		     GError **error)
{
	QueryContext context = { store, *query, on_progress };
	g_autoptr(Profile) profile =
		ask(&context, (TimeRange){ query->selection.since, query->selection.until }, error);
	if (!profile)
		return NULL;
	g_autoptr(GArray) periods = list_periods(profile);
	g_autoptr(GArray) deploys = g_array_new(FALSE, FALSE, sizeof(Deploy));
	g_array_set_clear_func(deploys, deploy_clear);
	int64_t interval = profile->detail.bucket_length;
	for (size_t i = 1; i < periods->len; i++) {
		const BuildPeriod *later = &g_array_index(periods, BuildPeriod, i),
				  *earlier = later - 1;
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
		if (!refine_start(&context, deploy, interval, error))
			return NULL;
		deploy->before.end = MIN(deploy->before.end, deploy->after.start);
		deploy->after.end = MIN(deploy->after.end, profile->end);
	}
	return g_steal_pointer(&deploys);
}
