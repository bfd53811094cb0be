#include "tools/views/timeline/timeline.h"

#include "tools/profile/buckets.h"
#include "tools/profile/counters.h"
#include "tools/profile/intern_table.h"
#include "tools/query/query.h"

#include <math.h>

enum {
	SCREENFUL = 40,
	MOST_INTERVALS = 100000,
};

Detail timeline_detail(const Keys *keys, int64_t length)
{
	Detail detail = keys_grouping_detail(keys, false);
	detail.flags |= DETAIL_FIRST_EVENT | DETAIL_EACH_LEVEL;
	detail.bucket_length = length;
	detail.most_buckets = length ? MOST_INTERVALS : SCREENFUL;
	return detail;
}

static GArray *empty_intervals(const Profile *profile)
{
	GArray *intervals = g_array_new(FALSE, FALSE, sizeof(Interval));
	for (size_t i = 0; i < profile_bucket_count(profile); i++) {
		TimeRange bucket = profile_bucket(profile, i);
		Interval interval = { bucket.start, bucket.end,
				      .sampled = profile_sampled_time(profile, bucket) };
		g_array_append_val(intervals, interval);
	}
	return intervals;
}

GArray *timeline_intervals(Profile *profile, const Keys *keys, GError **error)
{
	if (!profile_bucket_count(profile)) {
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_RANGE,
			    "the samples in %s have no times", profile->origin.source);
		return NULL;
	}
	profile_lead_with_sampled_event(profile);
	GArray *intervals = empty_intervals(profile);
	/*
	 * An item's key is the values of `keys` and an interval's index. After that comes its sum.
	 */
	size_t key_size = (keys->count + 1) * sizeof(KeyValue);
	g_auto(InternTable) consumers = intern_table_make(key_size + sizeof(KeyValue), key_size);
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		if (row->event != 0 || !row->time)
			continue;
		KeyValue values[KEY_COUNT + 1];
		for (size_t key = 0; key < keys->count; key++)
			values[key] = key_of_row(profile, keys->keys[key], row);
		values[keys->count].number = profile_bucket_of(profile, row);
		KeyValue *consumer =
			intern_table_item(&consumers, intern_table_add(&consumers, values));
		uint64_t consumed = consumer[keys->count + 1].number += row->weight.value;

		Interval *interval =
			&g_array_index(intervals, Interval, values[keys->count].number);
		weight_add(&interval->weight, row->weight);
		if (consumed > interval->top_value) {
			interval->top_value = consumed;
			memcpy(interval->top, values, keys->count * sizeof(KeyValue));
		}
	}
	return intervals;
}

double interval_rate(const Interval *interval)
{
	return interval->sampled > 0 ? (double)interval->weight.value / (double)interval->sampled
				     : NAN;
}
