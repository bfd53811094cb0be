#include "tools/profile/live_bytes.h"

#include "libsample/store/memory_events.h"
#include "tools/profile/buckets.h"
#include "tools/profile/builder.h"

/* A row whose time is its bucket's number. Weights wrap, so that a fall is a negative rise. */
typedef ProfileRow Change;

static int compare_numbers(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int compare_places(const Change *a, const Change *b)
{
	return compare_numbers(a->stack, b->stack)   ?:
	       compare_numbers(a->thread, b->thread) ?:
	       compare_numbers(a->run, b->run)	     ?:
						       compare_numbers(a->cut, b->cut);
}

static int compare_changes(const void *left, const void *right)
{
	const Change *a = left, *b = right;
	return compare_places(a, b) ?: compare_numbers(a->time, b->time);
}

static Weight negated(Weight weight)
{
	return (Weight){ -weight.samples, -weight.value };
}

static Weight at_least_zero(Weight weight)
{
	if ((int64_t)weight.value <= 0)
		return (Weight){ 0 };
	return (Weight){ MAX((int64_t)weight.samples, 0), weight.value };
}

/* 1 if the event raises the level, -1 if it lowers it, or 0. */
static int direction_of(const ProfileEvent *event, bool exits_count)
{
	if (g_str_equal(event->name, ALLOC_EVENT))
		return 1;
	return g_str_equal(event->name, FREED_EVENT) || exits_count ? -1 : 0;
}

static GArray *list_changes(const Profile *profile, bool ends_early)
{
	bool each = profile->detail.flags & DETAIL_EACH_LEVEL;
	int64_t buckets = (int64_t)profile_bucket_count(profile);
	GArray *changes = g_array_sized_new(FALSE, FALSE, sizeof(Change), profile->row_count);
	for (uint32_t i = 0; i < profile->row_count; i++) {
		Change change = profile->rows[i];
		const ProfileEvent *event = &profile->events[change.event];
		int direction = direction_of(event, ends_early || each);
		/* At the end of a recording, what processes held as they ended is still shown. */
		bool is_late = each && !ends_early && g_str_equal(event->name, EXITED_EVENT) &&
			       buckets && change.time >= profile_bucket(profile, buckets - 1).start;
		change.time =
			(buckets ? (int64_t)profile_bucket_of(profile, &change) : 0) + is_late;
		change.weight = direction < 0 ? negated(change.weight) : change.weight;
		if (direction && change.time < MAX(buckets, 1))
			g_array_append_val(changes, change);
	}
	g_array_sort(changes, compare_changes);
	return changes;
}

static void add_row(Profile *profile, ProfileRow row, int64_t bucket, Weight weight)
{
	row.event = 0;
	row.time = profile_bucket_count(profile) ? profile_bucket(profile, bucket).start : 0;
	row.weight = at_least_zero(weight);
	if (row.weight.value)
		profile_add_row(profile, &row);
}

/* `levels` are of one place, in order of time, each with the level after it. */
static void add_each_level(Profile *profile, const Change *levels, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		int64_t end =
			i + 1 < count ? levels[i + 1].time : (int64_t)profile_bucket_count(profile);
		for (int64_t bucket = levels[i].time; bucket < end; bucket++)
			add_row(profile, levels[i], bucket, levels[i].weight);
	}
}

static void add_last_level(Profile *profile, const Change *levels, size_t count)
{
	Weight held = levels[count - 1].weight;
	for (size_t i = count; i-- > 0;) {
		Weight before = i ? levels[i - 1].weight : (Weight){ 0 };
		if (i && levels[i - 1].time == levels[i].time)
			continue;
		before.value = MIN(before.value, held.value);
		before.samples = before.value ? MIN(before.samples, held.samples) : 0;
		before.samples = before.value == held.value ? held.samples : before.samples;
		add_row(profile, levels[i], levels[i].time,
			(Weight){ held.samples - before.samples, held.value - before.value });
		held = before;
	}
}

void profile_compute_live_bytes(Profile *profile, bool ends_early)
{
	bool each = profile->detail.flags & DETAIL_EACH_LEVEL;
	g_autoptr(GArray) changes = list_changes(profile, ends_early);
	profile_replace_events(
		profile,
		&(ProfileEvent){ .name = LIVE_EVENT, .unit = BYTES_UNIT, .is_level = true });
	Weight last = { 0 };
	Change *all = (Change *)changes->data;
	for (size_t first = 0, end = 0; first < changes->len; first = end) {
		Weight level = { 0 };
		for (; end < changes->len && !compare_places(&all[first], &all[end]); end++) {
			weight_add(&level, all[end].weight);
			all[end].weight = at_least_zero(level);
		}
		(each ? add_each_level : add_last_level)(profile, all + first, end - first);
		weight_add(&last, all[end - 1].weight);
	}
	profile_set_total(profile, 0, last);
}
