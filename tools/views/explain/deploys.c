#include "tools/views/explain/deploys.h"

#include "tools/profile/intern_table.h"
#include "tools/views/explain/own_code.h"

enum {
	MOST_INTERVALS = 300,
	/* With fewer, that a build was not seen before or after says nothing. */
	LEAST_SAMPLES = 10,
	/* The old build may finish its requests for this long. */
	OVERLAP_SECONDS = 60,
};

typedef struct {
	const char *service, *program, *id;

	TimeRange seen;
	uint64_t samples;
} Build;

static int compare_builds(const void *left, const void *right)
{
	const Build *a = left, *b = right;
	return g_strcmp0(a->service, b->service) ?: strcmp(a->program, b->program) ?:
		(a->seen.start > b->seen.start) - (a->seen.start < b->seen.start);
}

/* By service and program, and then the oldest first. Its strings are the profile's. */
static GArray *list_builds(const Profile *profile)
{
	g_auto(InternTable) table = intern_table_make(sizeof(Build), offsetof(Build, seen));
	for (const ProfileRow *row = profile->rows; row < profile->rows + profile->row_count;
	     row++) {
		const ProfileImage *image =
			profile_frame_image(profile, profile->nodes[row->stack].frame);
		if (!row->time || !image->build_id || !image_is_of_program(&image->info))
			continue;
		Build key = { profile->threads[row->thread].service, image->name,
			      .id = image->build_id };
		Build *build = intern_table_item(&table, intern_table_add(&table, &key));
		build->seen.start = build->seen.end ? MIN(build->seen.start, row->time) : row->time;
		build->seen.end = MAX(build->seen.end, row->time + profile->detail.bucket_length);
		build->samples += row->weight.samples;
	}
	GArray *builds = g_array_new(FALSE, FALSE, sizeof(Build));
	for (uint32_t i = 0; i < table.count; i++)
		if (((const Build *)intern_table_item(&table, i))->samples >= LEAST_SAMPLES)
			g_array_append_vals(builds, intern_table_item(&table, i), 1);
	g_array_sort(builds, compare_builds);
	return builds;
}

static bool replaces(const Build *later, const Build *earlier, int64_t interval)
{
	int64_t overlap = MAX(OVERLAP_SECONDS * NS_PER_SECOND, 2 * interval);
	return later->service == earlier->service && later->program == earlier->program &&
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

/* Looks again at the interval in which the new build was first seen, and the one before it. */
static bool refine_start(const Inquiry *inquiry, Deploy *deploy, int64_t interval, GError **error)
{
	if (interval <= NS_PER_SECOND)
		return true;
	Scope scope = { NULL,
			deploy->service,
			{ deploy->after.start - interval, deploy->after.start + interval } };
	g_autoptr(Profile) profile = inquiry_ask(
		inquiry, scope, detail_with_intervals(0, scope.range, MOST_INTERVALS), error);
	if (!profile)
		return false;
	g_autoptr(GArray) builds = list_builds(profile);
	for (size_t i = 0; i < builds->len; i++) {
		const Build *build = &g_array_index(builds, Build, i);
		if (g_str_equal(build->id, deploy->new_build))
			deploy->after.start = build->seen.start;
	}
	return true;
}

GArray *deploys_find(const Inquiry *inquiry, GError **error)
{
	g_autoptr(Profile) profile =
		inquiry_ask(inquiry, (Scope){ .range = inquiry->history },
			    detail_with_intervals(0, inquiry->history, MOST_INTERVALS), error);
	if (!profile)
		return NULL;
	g_autoptr(GArray) builds = list_builds(profile);
	g_autoptr(GArray) deploys = g_array_new(FALSE, FALSE, sizeof(Deploy));
	g_array_set_clear_func(deploys, deploy_clear);
	int64_t interval = profile->detail.bucket_length;
	for (size_t i = 1; i < builds->len; i++) {
		const Build *later = &g_array_index(builds, Build, i), *earlier = later - 1;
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
		if (!refine_start(inquiry, deploy, interval, error))
			return NULL;
		deploy->before.end = MIN(deploy->before.end, deploy->after.start);
		deploy->after.end = MIN(deploy->after.end, profile->end);
	}
	return g_steal_pointer(&deploys);
}
