#include "libsample/units/units.h"
#include "tools/profile/buckets.h"
#include "tools/profile/counters.h"
#include "tools/select/key_flag.h"
#include "tools/views/timeline/metrics.h"
#include "tools/views/timeline/timeline.h"
#include "tools/views/web/bands.h"
#include "tools/views/web/question.h"

/* What is asked for: the selection's first event, or else the metric of `show`. */
typedef struct {
	const Question *question;
	const SelectOptions *options;
	Keys keys; /* one, or for a metric that is split by its parts, none */
	const char *show, *interval;
} TrackRequest;

/* This and track_of_metric() give NULL without an error when there is nothing to draw. */
static json_object *track_of_event(const TrackRequest *request, GError **error)
{
	Key key = request->keys.keys[0];
	Detail detail = timeline_detail(&request->keys, 0);
	detail.flags |= DETAIL_FOR_PEOPLE;
	detail.most_buckets = BANDS_MOST_STEPS;
	Query query = select_options_query(request->options, detail);
	g_autoptr(Profile) profile = query_store_ask(request->question->site->store, &query,
						     request->question->on_progress, error);
	if (!profile || !profile->event_count || !profile_bucket_count(profile))
		return NULL;
	profile_lead_with_sampled_event(profile);
	g_autoptr(Bands) bands = bands_new(profile);
	for (const ProfileRow *row = profile->rows; row < profile->rows + profile->row_count; row++)
		if (row->event == 0 && row->time)
			bands_add(bands, key_of_row(profile, key, row).text,
				  profile_bucket_of(profile, row), (double)row->weight.value);
	const ProfileEvent *event = &profile->events[0];
	return bands_describe(bands, (Measure){ event->name, event->unit, key_name(key),
						event->is_level, profile->precision.estimated });
}

static void add_points(Bands *bands, const Track *track, bool by_key)
{
	for (guint i = 0; i < track->points->len; i++) {
		Point point = g_array_index(track->points, Point, i);
		const MetricGroup *group = &g_array_index(track->groups, MetricGroup, point.group);
		bands_add(bands, by_key ? group->values[0].text : track->metric->title,
			  point.bucket, point.value);
	}
	for (size_t step = 0; step < profile_bucket_count(track->profile); step++)
		if (track->gaps[step])
			bands_leave_gap(bands, step);
}

static json_object *track_of_metric(const TrackRequest *request, GError **error)
{
	unsigned shown;
	uint64_t length;
	if (!metrics_parse(request->show, &request->keys, &shown, error))
		return NULL;
	if (!duration_parse(request->interval ?: "", &length, error)) {
		command_reject_option(error, "--interval");
		return NULL;
	}
	Query query =
		select_options_query(request->options, (Detail){ .flags = DETAIL_FOR_PEOPLE });
	g_autoptr(Metrics) metrics =
		metrics_read(request->question->site->store, &query, shown, &request->keys,
			     (int64_t)length, request->question->on_progress, error);
	if (!metrics)
		return NULL;
	const Track *tracks = &g_array_index(metrics->tracks, Track, 0);
	g_autoptr(Bands) bands = bands_new(tracks->profile);
	for (guint i = 0; i < metrics->tracks->len; i++)
		add_points(bands, &tracks[i], request->keys.count);
	const char *key = request->keys.count ? key_name(request->keys.keys[0]) : NULL;
	return bands_describe(bands, (Measure){ tracks->metric->name, tracks->metric->unit, key,
						.is_level = true });
}

static bool parse_key(const char *typed, TrackRequest *request, GError **error)
{
	if (!typed && request->show)
		return true;
	if (typed && g_strv_contains((const char *[]){ "service", "comm", "wait", NULL }, typed))
		return keys_parse(typed, &request->keys, error);
	g_set_error(error, USAGE_ERROR, 0, "--by must be service, comm or wait");
	return false;
}

/* The page finds out what was kept by asking, so what is missing is no error. */
static bool is_missing(const GError *error)
{
	return g_error_matches(error, QUERY_ERROR, QUERY_ERROR_EVENT) ||
	       g_error_matches(error, QUERY_ERROR, QUERY_ERROR_RANGE) ||
	       g_error_matches(error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED);
}

bool track_answer(const Question *question, FILE *out, GError **error)
{
	g_autofree char *by = NULL;
	g_autofree char *show = NULL;
	g_autofree char *interval = NULL;
	const struct poptOption table[] = {
		{ .longName = "by", .argInfo = POPT_ARG_STRING, .arg = &by },
		{ .longName = "show", .argInfo = POPT_ARG_STRING, .arg = &show },
		{ .longName = "interval", .argInfo = POPT_ARG_STRING, .arg = &interval },
		POPT_TABLEEND,
	};
	g_autoptr(SelectOptions) options = question_parse(question, table, error);
	TrackRequest request = { question, options, .show = show, .interval = interval };
	if (!options || !parse_key(by, &request, error))
		return false;

	g_autoptr(GError) failure = NULL;
	g_autoptr(json_object) document = json_document_new();
	json_set(document, "track", (show ? track_of_metric : track_of_event)(&request, &failure));
	if (failure && !is_missing(failure)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	fputs(json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN), out);
	return true;
}
