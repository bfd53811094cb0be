#include "tools/views/explain/rises.h"

#include "libsample/store/memory_events.h"
#include "tools/profile/buckets.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/waiting.h"

#include <math.h>

enum {
	MOST_INTERVALS = 1500
};

/*
 * How long after a rise resident memory is judged. It is measured only now and then, and memory
 * that is given back at all is given back soon.
 */
#define SETTLING_TIME (15 * NS_PER_SECOND)

const Resource cpu_resource = { "cpu", NULL, NS_PER_SECOND, { 0.15, 1, 1.3 }, 1 };
const Resource wait_resource = { "wait", OFF_CPU_EVENT, NS_PER_SECOND, { 0.25, 1.5, 2 }, 1 };
const Resource memory_resource = { "memory", GROWTH_EVENT, 1e6, { 0.3, 20, 1.5 }, 0.05 };

/* What one series is of. */
typedef struct {
	const char *service;
	uint32_t wait;
	uint32_t stack; /* NO_INDEX for all */

	Weight total;
	uint32_t last_entry; /* an index of `entries` plus one, or 0 for none */
} Subject;

typedef struct {
	uint32_t row;
	uint32_t previous; /* the subject's entry before this one, plus one */
} Entry;

/* A profile's rows by subject, so that one series at a time is in memory. */
typedef struct {
	const Resource *resource;
	Profile *profile;
	InternTable subjects;
	GArray *entries;
	double *sampled; /* the seconds of sampling in each interval */
	RateSeries series;
} SeriesSet;

static void series_set_clear(SeriesSet *set)
{
	g_clear_pointer(&set->profile, profile_free);
	intern_table_clear(&set->subjects);
	g_clear_pointer(&set->entries, g_array_unref);
	g_free(set->sampled);
	g_free(set->series.rates);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesSet, series_set_clear)

static void add_entry(SeriesSet *set, uint32_t index, uint32_t stack)
{
	const ProfileRow *row = &set->profile->rows[index];
	Subject key = { set->profile->threads[row->thread].service, row->wait, .stack = stack };
	Subject *subject =
		intern_table_item(&set->subjects, intern_table_add(&set->subjects, &key));
	g_array_append_val(set->entries, ((Entry){ index, subject->last_entry }));
	subject->last_entry = set->entries->len;
	weight_add(&subject->total, row->weight);
}

/* A thread that goes from waiting for work to waiting for a lock may change only its stack. */
static bool tells_by_stack(WaitReason wait)
{
	return wait == WAIT_FUTEX || wait == WAIT_SOCKET_OR_PIPE || wait == WAIT_OTHER;
}

static bool series_set_read(const Inquiry *inquiry, SampleChoice choice, bool by_stack,
			    SeriesSet *set, GError **error)
{
	unsigned flags = DETAIL_WAIT | (by_stack ? DETAIL_STACKS : DETAIL_WITHOUT_CODE);
	Profile *profile = set->profile = inquiry_ask(
		inquiry, choice, detail_with_intervals(flags, choice.range, MOST_INTERVALS), error);
	if (!profile)
		return false;
	size_t count = profile_bucket_count(profile);
	set->series =
		(RateSeries){ g_new(double, count), count,
			      .seconds = (double)profile->detail.bucket_length / NS_PER_SECOND };
	set->sampled = g_new(double, count);
	for (size_t i = 0; i < count; i++)
		set->sampled[i] =
			(double)profile_sampled_time(profile, profile_bucket(profile, i)) /
			NS_PER_SECOND;
	set->subjects = intern_table_make(sizeof(Subject), offsetof(Subject, total));
	set->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	for (uint32_t i = 0; count && i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		/* A parent that waits for its children says nothing that they do not. */
		if (row->event != 0 || !row->time || row->wait == WAIT_CHILD)
			continue;
		add_entry(set, i, NO_INDEX);
		if (by_stack && tells_by_stack(row->wait))
			add_entry(set, i, row->stack);
	}
	return true;
}

/*
 * The amount that one sample stands for. Waits are timed, so only a subsample adds noise to them.
 */
static double grain_of(const SeriesSet *set, const Subject *subject)
{
	const Profile *profile = set->profile;
	Weight all = profile->events[0].total;
	double mean = (double)all.value / (double)MAX(all.samples, 1) / set->resource->unit;
	return mean * (MAX(profile->precision.samples_per_draw, 1) - (subject->wait != WAIT_NONE));
}

static const RateSeries *series_of(SeriesSet *set, const Subject *subject)
{
	RateSeries *series = &set->series;
	for (size_t i = 0; i < series->count; i++)
		series->rates[i] = set->sampled[i] >= series->seconds / 2 ? 0 : NAN;
	for (uint32_t link = subject->last_entry; link;) {
		Entry entry = g_array_index(set->entries, Entry, link - 1);
		const ProfileRow *row = &set->profile->rows[entry.row];
		size_t index = profile_bucket_of(set->profile, row);
		if (!isnan(series->rates[index]))
			series->rates[index] += (double)row->weight.value / set->resource->unit /
						set->sampled[index];
		link = entry.previous;
	}
	series->grain = grain_of(set, subject);
	return series;
}

static TimeRange range_of(const Profile *profile, IntervalRange range)
{
	return (TimeRange){ MAX(profile_bucket(profile, range.start).start, profile->start),
			    MIN(profile_bucket(profile, range.end).start, profile->end) };
}

Rise rise_of_episode(const Resource *resource, const Profile *profile, const Episode *episode)
{
	TimeRange when = range_of(profile, episode->when);
	return (Rise){ .resource = resource,
		       .when = when,
		       .baseline = range_of(profile, episode->baseline),
		       .goes_on = episode->when.end + 2 >= profile_bucket_count(profile),
		       .interval = profile->detail.bucket_length,
		       .usual = episode->usual,
		       .excess = (episode->rate - episode->usual) *
				 (double)(when.end - when.start) / NS_PER_SECOND };
}

double rise_importance(const Rise *rise)
{
	/* One busy thread makes many wait for a CPU, and a thread sleeps by its own choice. */
	bool is_lesser = rise->wait == WAIT_RUN_QUEUE || rise->wait == WAIT_SLEEP;
	return rise->excess * rise->resource->importance / (is_lesser ? 4 : 1);
}

static void rise_clear(void *rise)
{
	g_free(((Rise *)rise)->service);
}

GArray *rises_new(void)
{
	GArray *rises = g_array_new(FALSE, FALSE, sizeof(Rise));
	g_array_set_clear_func(rises, rise_clear);
	return rises;
}

/*
 * Whether two series showed the same rise. One that begins well inside another is a separate one.
 */
static bool is_same_rise(const Rise *a, const Rise *b)
{
	int64_t slack = MAX(10 * NS_PER_SECOND, 2 * a->interval);
	return a->resource == b->resource && a->wait == b->wait &&
	       !g_strcmp0(a->service, b->service) && a->when.start < b->when.end &&
	       b->when.start < a->when.end && ABS(a->when.start - b->when.start) <= slack;
}

static void add_rise(GArray *rises, Rise rise)
{
	for (size_t i = 0; i < rises->len; i++) {
		Rise *known = &g_array_index(rises, Rise, i);
		if (!is_same_rise(known, &rise))
			continue;
		rise.service = known->service;
		*known = rise.excess > known->excess ? rise : *known;
		return;
	}
	rise.service = g_strdup(rise.service);
	g_array_append_val(rises, rise);
}

static void add_rises(SeriesSet *set, const Subject *subject, GArray *rises)
{
	LeastRise least = set->resource->least;
	/* A fast disk keeps even a thread that does nothing but write waiting only now and then. */
	least.rate /= subject->wait == WAIT_DISK ? 2.5 : 1;
	if ((double)subject->total.value < least.amount * set->resource->unit)
		return;
	g_autoptr(GArray) episodes = g_array_new(FALSE, FALSE, sizeof(Episode));
	episodes_find(series_of(set, subject), least, episodes);
	for (size_t i = 0; i < episodes->len; i++) {
		Rise rise = rise_of_episode(set->resource, set->profile,
					    &g_array_index(episodes, Episode, i));
		rise.service = (char *)subject->service;
		rise.wait = subject->wait;
		rise.source = subject->stack == NO_INDEX ? RISE_OF_SERVICE : RISE_OF_STACK;
		add_rise(rises, rise);
	}
}

bool rises_find(const Inquiry *inquiry, const Resource *resource, GArray *rises, GError **error)
{
	g_auto(SeriesSet) set = { .resource = resource };
	if (!series_set_read(inquiry, (SampleChoice){ resource->event, NULL, inquiry->history },
			     resource == &wait_resource, &set, error))
		return false;
	for (uint32_t i = 0; i < set.subjects.count; i++)
		add_rises(&set, intern_table_item(&set.subjects, i), rises);
	return true;
}

bool rise_refine(const Inquiry *inquiry, Rise *rise, GError **error)
{
	if (rise->interval <= NS_PER_SECOND || rise->source != RISE_OF_SERVICE)
		return true;
	TimeRange around = { rise->when.start - rise->interval, rise->when.end + rise->interval };
	g_auto(SeriesSet) set = { .resource = rise->resource };
	if (!series_set_read(inquiry,
			     (SampleChoice){ rise->resource->event, rise->service, around }, false,
			     &set, error))
		return false;
	for (uint32_t i = 0; i < set.subjects.count; i++) {
		const Subject *subject = intern_table_item(&set.subjects, i);
		if (subject->wait != rise->wait || g_strcmp0(subject->service, rise->service))
			continue;
		IntervalRange found = episode_locate(series_of(&set, subject), rise->usual);
		if (found.start < found.end)
			rise->when = range_of(set.profile, found);
	}
	rise->baseline.end =
		MAX(MIN(rise->baseline.end, rise->when.start), rise->baseline.start + 1);
	return true;
}

bool rise_find_kept_memory(const Inquiry *inquiry, const Rise *rise, double *bytes, GError **error)
{
	*bytes = 0;
	for (int sign = 1; sign >= -1; sign -= 2) {
		SampleChoice choice = { sign > 0 ? ROSE_EVENT : FELL_EVENT,
					rise->service,
					{ rise->when.start, rise->when.end + SETTLING_TIME } };
		g_autoptr(Profile) profile = inquiry_ask(
			inquiry, choice, (Detail){ .flags = DETAIL_WITHOUT_CODE }, error);
		if (!profile)
			return false;
		*bytes += sign * (double)profile->events[0].total.value;
	}
	return true;
}
