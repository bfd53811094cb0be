#include "tools/views/explain/signs.h"

#include "tools/cli/amount.h"
#include "tools/profile/buckets.h"
#include "tools/query/vitals.h"

#include <math.h>

/* Memory that is given back within this many seconds was not kept. */
#define SETTLING_SECONDS 15.0
/* Growth by less than this share of what the service had is not worth a mention. */
#define NOTABLE_GROWTH 0.25
/* A leak that went on all through the history must take this long, and add this many megabytes. */
#define STEADY_SECONDS 600.0
#define STEADY_GROWTH 100.0
/* Use of disks is notable if it rose by this many bytes a second, and by this factor. */
#define NOTABLE_DISK_USE 1e6
#define NOTABLE_DISK_RISE 2

/*
 * The least rise is in megabytes. DISK_WORTH is the seconds of waiting that a megabyte counts as.
 */
static const LeastRise least_disk_rise = { 5, 100, 3 };
#define DISK_WORTH 0.005

enum {
	MOST_INTERVALS = 300,
	STEADY_PARTS = 4,
};

typedef struct {
	Profile *profile;
	Vitals *vitals; /* NULL where there are none */
} Signs;

static void signs_clear(Signs *signs)
{
	g_clear_pointer(&signs->vitals, vitals_free);
	g_clear_pointer(&signs->profile, profile_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Signs, signs_clear)

static bool signs_read(const Inquiry *inquiry, TimeRange range, Signs *signs, GError **error)
{
	signs->profile = inquiry_ask(
		inquiry, (SampleChoice){ .range = range },
		detail_with_intervals(DETAIL_WITHOUT_CODE, range, MOST_INTERVALS), error);
	if (!signs->profile)
		return false;
	g_autoptr(GError) failure = NULL;
	signs->vitals = vitals_read(inquiry->store, &inquiry->query.selection, signs->profile,
				    inquiry->on_progress, &failure);
	if (signs->vitals || g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED))
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

/* For each service, by its interned name: an array with a value for each bucket, or 0. */
static GHashTable *series_by_service(const Signs *signs, Vital vital)
{
	GHashTable *all = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (size_t i = 0; signs->vitals && i < signs->vitals->cells->len; i++) {
		const VitalCell *cell = &g_array_index(signs->vitals->cells, VitalCell, i);
		double *series = g_hash_table_lookup(all, cell->service);
		if (!series && cell->service)
			g_hash_table_insert(
				all, (char *)cell->service,
				series = g_new0(double, profile_bucket_count(signs->profile)));
		if (series)
			series[cell->bucket] = cell->values[vital];
	}
	return all;
}

/*
 * Lowers each level to the lowest in the SETTLING_SECONDS after it, in megabytes, or NAN in a gap.
 * `series` gets the rate at which those levels grow.
 */
static void keep_lasting(const Signs *signs, double *levels, RateSeries *series)
{
	const double *measured = signs->vitals->measured;
	size_t reach = (size_t)ceil(SETTLING_SECONDS / series->seconds);
	for (size_t i = 0; i < series->count; i++) {
		for (size_t later = i + 1; later <= i + reach && later < series->count; later++)
			levels[i] = measured[later] > 0 ? MIN(levels[i], levels[later]) : levels[i];
		levels[i] = measured[i] > 0 ? levels[i] / memory_resource.unit : NAN;
		double growth = i ? levels[i] - levels[i - 1] : NAN;
		series->rates[i] = isnan(growth) ? NAN : MAX(growth, 0) / series->seconds;
	}
}

static bool is_known(const GArray *rises, const char *service, const Rise *found)
{
	TimeRange when = found->when;
	int64_t slack = (int64_t)(SETTLING_SECONDS * NS_PER_SECOND);
	for (size_t i = 0; i < rises->len; i++) {
		const Rise *rise = &g_array_index(rises, Rise, i);
		if (rise->resource == found->resource && rise->wait == found->wait &&
		    !g_strcmp0(rise->service, service) && rise->when.start - slack < when.end &&
		    when.start < rise->when.end + slack)
			return true;
	}
	return false;
}

static void add_unless_known(GArray *rises, const char *service, Rise rise)
{
	if (is_known(rises, service, &rise))
		return;
	rise.service = g_strdup(service);
	rise.source = RISE_OF_SIGNS;
	g_array_append_val(rises, rise);
}

/*
 * Growth with no quiet time before it is no rise, but may be a leak. Caches and heaps level off as
 * they warm up, so each part of the history must have at least half of its share of the growth.
 */
static void add_steady_growth(const Signs *signs, const char *service, const double *levels,
			      const RateSeries *series, GArray *rises)
{
	IntervalRange all = { 0, series->count };
	while (all.start < all.end && !(levels[all.start] > 0))
		all.start++;
	while (all.start < all.end && !(levels[all.end - 1] > 0))
		all.end--;
	if ((double)(all.end - all.start) * series->seconds < STEADY_SECONDS)
		return;
	double growth = levels[all.end - 1] - levels[all.start], level = levels[all.start];
	if (growth < MAX(STEADY_GROWTH, NOTABLE_GROWTH * level))
		return;
	for (size_t part = 1; part <= STEADY_PARTS; part++) {
		size_t end = all.start + (all.end - 1 - all.start) * part / STEADY_PARTS;
		while (isnan(levels[end]))
			end++;
		if (levels[end] - level < growth / STEADY_PARTS / 2)
			return;
		level = levels[end];
	}
	Rise rise = rise_of_episode(&memory_resource, signs->profile, &(Episode){ .when = all });
	rise.baseline = rise.when;
	rise.is_steady = true;
	rise.excess = growth;
	add_unless_known(rises, service, rise);
}

/* `series` is only scratch space, here and in add_disk_use(). */
static void add_growth(const Signs *signs, const char *service, double *levels, RateSeries *series,
		       GArray *rises)
{
	keep_lasting(signs, levels, series);
	g_autoptr(GArray) episodes = g_array_new(FALSE, FALSE, sizeof(Episode));
	episodes_find(series, memory_resource.least, episodes);
	for (size_t i = 0; i < episodes->len; i++) {
		Episode episode = g_array_index(episodes, Episode, i);
		Rise rise = rise_of_episode(&memory_resource, signs->profile, &episode);
		double before = levels[episode.when.start - 1];
		rise.excess = levels[episode.when.end - 1] - before;
		/* A service that starts has nothing to be compared with. */
		if (before > 0 &&
		    rise.excess >= MAX(memory_resource.least.amount, NOTABLE_GROWTH * before))
			add_unless_known(rises, service, rise);
	}
	add_steady_growth(signs, service, levels, series, rises);
}

static void add_disk_use(const Signs *signs, const char *service, const double *bytes,
			 RateSeries *series, GArray *rises)
{
	for (size_t i = 0; i < series->count; i++)
		series->rates[i] = signs->vitals->measured[i] > 0 ? bytes[i] / 1e6 : NAN;
	g_autoptr(GArray) episodes = g_array_new(FALSE, FALSE, sizeof(Episode));
	episodes_find(series, least_disk_rise, episodes);
	for (size_t i = 0; i < episodes->len; i++) {
		Rise rise = rise_of_episode(&wait_resource, signs->profile,
					    &g_array_index(episodes, Episode, i));
		rise.wait = WAIT_DISK;
		rise.excess *= DISK_WORTH;
		add_unless_known(rises, service, rise);
	}
}

bool signs_find_rises(const Inquiry *inquiry, GArray *rises, GError **error)
{
	g_auto(Signs) signs = { 0 };
	if (!signs_read(inquiry, inquiry->history, &signs, error))
		return false;
	size_t count = profile_bucket_count(signs.profile);
	g_autofree double *rates = g_new(double, count);
	RateSeries series = { rates, count,
			      .seconds =
				      (double)signs.profile->detail.bucket_length / NS_PER_SECOND };
	for (Vital vital = VITAL_MEMORY; vital <= VITAL_WRITTEN; vital++) {
		g_autoptr(GHashTable) all = series_by_service(&signs, vital);
		GHashTableIter each;
		g_hash_table_iter_init(&each, all);
		for (void *service, *values; g_hash_table_iter_next(&each, &service, &values);)
			if (vital == VITAL_MEMORY)
				add_growth(&signs, service, values, &series, rises);
			else
				add_disk_use(&signs, service, values, &series, rises);
	}
	return true;
}

static double mean_in(const Signs *signs, const double *series, TimeRange range)
{
	double sum = 0, seconds = 0;
	for (size_t i = 0; i < profile_bucket_count(signs->profile); i++) {
		TimeRange bucket = profile_bucket(signs->profile, i);
		if (bucket.start < range.end && range.start < bucket.end) {
			sum += series[i] * signs->vitals->measured[i];
			seconds += signs->vitals->measured[i];
		}
	}
	return seconds > 0 ? sum / seconds : 0;
}

typedef struct {
	const char *service;
	Vital vital;
	double rate, rise;
} DiskUse;

static void find_largest_rise(const Signs *signs, Vital vital, const Rise *rise, DiskUse *largest)
{
	g_autoptr(GHashTable) all = series_by_service(signs, vital);
	GHashTableIter each;
	g_hash_table_iter_init(&each, all);
	for (void *service, *series; g_hash_table_iter_next(&each, &service, &series);) {
		double rate = mean_in(signs, series, rise->when);
		double usual = mean_in(signs, series, rise->baseline);
		if (rate >= NOTABLE_DISK_RISE * usual && rate - usual > largest->rise)
			*largest = (DiskUse){ service, vital, rate, rate - usual };
	}
}

bool signs_describe_disk_use(const Inquiry *inquiry, const Rise *rise, char **text, GError **error)
{
	char *own[] = { rise->service, NULL };
	*text = NULL;
	Inquiry of_all = *inquiry;
	of_all.query.selection = SELECT_ALL;
	of_all.query.selection.services = rise->source == RISE_OF_SIGNS ? own : NULL;
	of_all.query.selection.hosts = inquiry->query.selection.hosts;
	g_auto(Signs) signs = { 0 };
	TimeRange both = { MIN(rise->baseline.start, rise->when.start), rise->when.end };
	if (!query_store_path(inquiry->store))
		return true;
	if (!signs_read(&of_all, both, &signs, error))
		return false;
	DiskUse use = { .rise = NOTABLE_DISK_USE };
	find_largest_rise(&signs, VITAL_READ, rise, &use);
	find_largest_rise(&signs, VITAL_WRITTEN, rise, &use);
	if (use.service)
		*text = g_strdup_printf(
			"%s %s %s/s", g_strcmp0(use.service, rise->service) ? use.service : "it",
			use.vital == VITAL_READ ? "read" : "wrote", amount_bytes(use.rate).text);
	return true;
}
