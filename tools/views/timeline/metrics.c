#include "tools/views/timeline/metrics.h"

#include "tools/cli/command.h"
#include "tools/profile/buckets.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/waiting.h"
#include "tools/query/vitals.h"
#include "tools/views/report/weight_columns.h"
#include "tools/views/timeline/timeline.h"

#define OF_SAMPLES (-1)

static const Metric all_metrics[] = {
	{ "cpu", NULL, "cpus", "CPUs busy", NULL, OF_SAMPLES },
	{ "wait", NULL, "threads", "threads waiting", OFF_CPU_EVENT, OF_SAMPLES },
	{ "rss", NULL, "bytes", "resident memory", NULL, VITAL_MEMORY },
	{ "io", "read", "bytes/s", "read from disks", NULL, VITAL_READ },
	{ "io", "write", "bytes/s", "written to disks", NULL, VITAL_WRITTEN },
	{ "pressure", "cpu", "s/s", "time stalled for a CPU", NULL, VITAL_CPU_STALL },
	{ "pressure", "memory", "s/s", "time stalled for memory", NULL, VITAL_MEMORY_STALL },
	{ "pressure", "io", "s/s", "time stalled for disks", NULL, VITAL_IO_STALL },
	{ "throttled", NULL, "s/s", "time throttled", NULL, VITAL_THROTTLED },
};

static bool check_keys(const Metric *metric, const Keys *keys, GError **error)
{
	for (size_t i = 0; metric->vital != OF_SAMPLES && i < keys->count; i++) {
		if (keys->keys[i] == KEY_SERVICE || keys->keys[i] == KEY_CGROUP)
			continue;
		g_set_error(error, USAGE_ERROR, 0,
			    "%s is not known by %s: use --by service or --by cgroup", metric->name,
			    key_name(keys->keys[i]));
		return false;
	}
	return true;
}

bool metrics_parse(const char *typed, const Keys *keys, unsigned *shown, GError **error)
{
	g_auto(GStrv) names = g_strsplit(*typed ? typed : ",", ",", 0);
	*shown = 0;
	for (char **name = names; *name; name++) {
		unsigned named = 0;
		for (size_t i = 0; i < G_N_ELEMENTS(all_metrics); i++) {
			if (!g_str_equal(*name, all_metrics[i].name))
				continue;
			if (!check_keys(&all_metrics[i], keys, error))
				return false;
			named |= 1U << i;
		}
		if (!named) {
			g_set_error(error, USAGE_ERROR, 0,
				    "--show: there is no metric '%s'. Choose from " METRICS_HELP,
				    *name);
			return false;
		}
		*shown |= named;
	}
	return true;
}

/* A track while its points are summed. */
typedef struct {
	Track track;
	InternTable groups, points;
} TrackBuilder;

static TrackBuilder builder_start(const Metric *metric, Profile *profile)
{
	return (TrackBuilder){ { metric, profile,
				 .gaps = g_new0(bool, profile_bucket_count(profile)) },
			       intern_table_make(sizeof(MetricGroup), offsetof(MetricGroup, sum)),
			       intern_table_make(sizeof(Point), offsetof(Point, value)) };
}

static void builder_add(TrackBuilder *builder, const MetricGroup *key, size_t bucket, double value)
{
	if (!(value > 0))
		return;
	Point place = { bucket, .group = intern_table_add(&builder->groups, key) };
	((MetricGroup *)intern_table_item(&builder->groups, place.group))->sum += value;
	Point *point =
		intern_table_item(&builder->points, intern_table_add(&builder->points, &place));
	point->value += value;
}

static int largest_first(const void *left, const void *right, void *groups)
{
	double a = ((const MetricGroup *)intern_table_item(groups, *(const uint32_t *)left))->sum;
	double b = ((const MetricGroup *)intern_table_item(groups, *(const uint32_t *)right))->sum;
	return (a < b) - (a > b);
}

static int by_bucket_and_group(const void *left, const void *right)
{
	const Point *a = left, *b = right;
	return (a->bucket > b->bucket) - (a->bucket < b->bucket)
		       ?: (a->group > b->group) - (a->group < b->group);
}

static void builder_finish(TrackBuilder *builder, Metrics *metrics)
{
	Track *track = &builder->track;
	g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	for (uint32_t i = 0; i < builder->groups.count; i++)
		g_array_append_val(order, i);
	g_array_sort_with_data(order, largest_first, &builder->groups);
	g_autofree uint32_t *ranks = g_new(uint32_t, order->len);
	track->groups = g_array_new(FALSE, FALSE, sizeof(MetricGroup));
	for (uint32_t rank = 0; rank < order->len; rank++) {
		uint32_t index = g_array_index(order, uint32_t, rank);
		ranks[index] = rank;
		g_array_append_vals(track->groups, intern_table_item(&builder->groups, index), 1);
	}
	track->points = g_array_new(FALSE, FALSE, sizeof(Point));
	for (uint32_t i = 0; i < builder->points.count; i++) {
		Point *point = intern_table_item(&builder->points, i);
		point->group = ranks[point->group];
		g_array_append_vals(track->points, point, 1);
	}
	g_array_sort(track->points, by_bucket_and_group);
	intern_table_clear(&builder->groups);
	intern_table_clear(&builder->points);
	g_array_append_vals(metrics->tracks, track, 1);
}

static void add_sampled(Metrics *metrics, const Metric *metric, Profile *profile)
{
	TrackBuilder builder = builder_start(metric, profile);
	size_t count = profile_bucket_count(profile);
	g_autofree double *sampled = g_new(double, count);
	for (size_t i = 0; i < count; i++) {
		sampled[i] = (double)profile_sampled_time(profile, profile_bucket(profile, i));
		builder.track.gaps[i] = sampled[i] <= 0;
	}
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		size_t bucket = profile_bucket_of(profile, row);
		if (row->event != 0 || !row->time || builder.track.gaps[bucket])
			continue;
		MetricGroup key = { 0 };
		for (size_t k = 0; k < metrics->keys.count; k++)
			key.values[k] = key_of_row(profile, metrics->keys.keys[k], row);
		builder_add(&builder, &key, bucket, (double)row->weight.value / sampled[bucket]);
	}
	builder_finish(&builder, metrics);
}

static void add_vital(Metrics *metrics, const Metric *metric, const Vitals *vitals)
{
	Profile *profile = metrics->profiles->pdata[0];
	unsigned bit = 1U << metric->vital;
	bool is_of_host = !metrics->keys.count && vitals->known_of_host & bit;
	if (!is_of_host && !(vitals->known_of_services & bit)) {
		g_ptr_array_add(
			metrics->notes,
			g_strdup_printf("--show %s: it was measured for none of those cgroups",
					metric->name));
		return;
	}
	TrackBuilder builder = builder_start(metric, profile);
	builder.track.is_of_host = is_of_host;
	for (size_t i = 0; i < profile_bucket_count(profile); i++)
		builder.track.gaps[i] = !(vitals->measured[i] > 0);
	double scale = g_str_equal(metric->unit, "s/s") ? NS_PER_SECOND : 1;
	for (size_t i = 0; i < vitals->cells->len; i++) {
		const VitalCell *cell = &g_array_index(vitals->cells, VitalCell, i);
		MetricGroup key = { 0 };
		for (size_t k = 0; k < metrics->keys.count; k++)
			key.values[k].text =
				metrics->keys.keys[k] == KEY_SERVICE ? cell->service : cell->cgroup;
		if (is_of_host == !cell->service)
			builder_add(&builder, &key, cell->bucket,
				    cell->values[metric->vital] / scale);
	}
	builder_finish(&builder, metrics);
}

typedef struct {
	QueryStore *store;
	Query query;
	const ProgressCallback *on_progress;
	Metrics *metrics;
	Vitals *vitals;
} MetricReader;

/* Reads one event, or the default ones for NULL. The Metrics own the profile. */
static Profile *ask(MetricReader *reader, const char *event, GError **error)
{
	Query query = reader->query;
	char *events[] = { (char *)event, NULL };
	query.selection.events = event ? events : NULL;
	Profile *profile = query_store_ask(reader->store, &query, reader->on_progress, error);
	if (!profile)
		return NULL;
	g_ptr_array_add(reader->metrics->profiles, profile);
	if (!profile_bucket_count(profile))
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_RANGE,
			    "the samples in %s have no times", profile->origin.source);
	return profile_bucket_count(profile) ? profile : NULL;
}

static bool add_track(MetricReader *reader, const Metric *metric, GError **error)
{
	Profile *profile = reader->metrics->profiles->pdata[0];
	if (metric->vital != OF_SAMPLES) {
		reader->vitals = reader->vitals
					 ?: vitals_read(reader->store, &reader->query.selection,
							profile, reader->on_progress, error);
		if (reader->vitals)
			add_vital(reader->metrics, metric, reader->vitals);
		return reader->vitals;
	}
	if (metric->event && !(profile = ask(reader, metric->event, error)))
		return false;
	if (!event_is_time(&profile->events[0])) {
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_EVENT,
			    "%s is of %s, and not of CPU time", profile->origin.source,
			    profile->events[0].name);
		return false;
	}
	add_sampled(reader->metrics, metric, profile);
	return true;
}

/* A metric that was not recorded only leaves a note, so that the others are still shown. */
static bool add_tracks(MetricReader *reader, unsigned shown, GError **error)
{
	GPtrArray *notes = reader->metrics->notes;
	for (size_t i = 0; i < G_N_ELEMENTS(all_metrics); i++) {
		g_autoptr(GError) failure = NULL;
		size_t noted = notes->len;
		if (shown & 1U << i && !add_track(reader, &all_metrics[i], &failure)) {
			if (!g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_EVENT) &&
			    !g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED)) {
				g_propagate_error(error, g_steal_pointer(&failure));
				return false;
			}
			g_ptr_array_add(notes, g_strdup(failure->message));
		}
		if (noted && notes->len > noted &&
		    g_str_equal(notes->pdata[noted], notes->pdata[noted - 1]))
			g_ptr_array_set_size(notes, (int)noted);
	}
	if (reader->metrics->tracks->len)
		return true;
	const Profile *profile = reader->metrics->profiles->pdata[0];
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED, "%s%s%s",
		    (const char *)notes->pdata[0], profile->nearest ? "\n" : "",
		    profile->nearest ?: "");
	return false;
}

static void clear_track(void *data)
{
	Track *track = data;
	g_array_unref(track->groups);
	g_array_unref(track->points);
	g_free(track->gaps);
}

Metrics *metrics_read(QueryStore *store, const Query *query, unsigned shown, const Keys *keys,
		      int64_t length, const ProgressCallback *on_progress, GError **error)
{
	g_autoptr(Metrics) metrics = g_new(Metrics, 1);
	*metrics = (Metrics){ *keys, g_array_new(FALSE, FALSE, sizeof(Track)),
			      g_ptr_array_new_with_free_func(g_free),
			      g_ptr_array_new_with_free_func((GDestroyNotify)profile_free) };
	g_array_set_clear_func(metrics->tracks, clear_track);
	MetricReader reader = { store, *query, on_progress, .metrics = metrics };
	reader.query.detail = timeline_detail(keys, length);
	reader.query.detail.flags |= query->detail.flags & DETAIL_FOR_PEOPLE;
	reader.query.detail.rules = query->detail.rules;
	const Profile *first = ask(&reader, NULL, error);
	if (!first)
		return NULL;
	reader.query.detail.bucket_length = first->detail.bucket_length;
	bool found = add_tracks(&reader, shown, error);
	g_clear_pointer(&reader.vitals, vitals_free);
	return found ? g_steal_pointer(&metrics) : NULL;
}

void metrics_free(Metrics *metrics)
{
	g_array_unref(metrics->tracks);
	g_ptr_array_unref(metrics->notes);
	g_ptr_array_unref(metrics->profiles);
	g_free(metrics);
}
