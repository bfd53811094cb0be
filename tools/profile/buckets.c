#include "tools/profile/buckets.h"

#include "tools/cli/amount.h"
#include "tools/profile/builder.h"

/* The resolution comes from a file, which is untrusted. */
#define LONGEST_RESOLUTION (86400 * NS_PER_SECOND)

static int64_t buckets_needed(const Profile *profile, int64_t length)
{
	return (profile->end - 1) / length - profile->start / length + 1;
}

size_t profile_bucket_count(const Profile *profile)
{
	int64_t length = profile->detail.bucket_length;
	return length && profile->start > 0 && profile->end > profile->start
		       ? buckets_needed(profile, length)
		       : 0;
}

TimeRange profile_bucket(const Profile *profile, size_t index)
{
	int64_t length = profile->detail.bucket_length;
	int64_t start = (profile->start / length + (int64_t)index) * length;
	return (TimeRange){ start, start + MIN(length, INT64_MAX - start) };
}

size_t profile_bucket_of(const Profile *profile, const ProfileRow *row)
{
	int64_t length = profile->detail.bucket_length;
	return CLAMP(row->time, profile->start, profile->end - 1) / length -
	       profile->start / length;
}

static int64_t overlap(TimeRange range, int64_t start, int64_t end)
{
	return MAX(MIN(range.end, end) - MAX(range.start, start), 0);
}

int64_t profile_sampled_time(const Profile *profile, TimeRange range)
{
	int64_t time = overlap(range, profile->start, profile->end);
	for (size_t i = 0; i < profile->gaps->len; i++) {
		TimeRange gap = g_array_index(profile->gaps, TimeRange, i);
		time -= overlap(range, gap.start, gap.end);
	}
	return time;
}

/* The shortest round length, of at least `resolution`, that needs no more than most_buckets. */
static int64_t round_bucket_length(const Profile *profile, uint64_t resolution)
{
	static const int seconds[] = { 1,   2,	 5,    10,   15,   30,	  60,	 120,	300,
				       600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400 };
	static const int milliseconds[] = { 1, 2, 5, 10, 20, 50, 100, 200, 500 };
	int64_t length = 0;
	for (size_t i = 0; length <= INT64_MAX / 2; i++) {
		if (i < G_N_ELEMENTS(milliseconds))
			length = milliseconds[i] * (NS_PER_SECOND / 1000);
		else if (i - G_N_ELEMENTS(milliseconds) < G_N_ELEMENTS(seconds))
			length = seconds[i - G_N_ELEMENTS(milliseconds)] * NS_PER_SECOND;
		else
			length *= 2;
		if ((uint64_t)length >= resolution &&
		    buckets_needed(profile, length) <= profile->detail.most_buckets)
			break;
	}
	return length;
}

void profile_set_resolution(Profile *profile, uint64_t resolution)
{
	Detail *detail = &profile->detail;
	int64_t slot = CLAMP(resolution, 1, LONGEST_RESOLUTION);
	profile->origin.resolution = slot;
	if (!detail->most_buckets)
		return;
	if (!detail->bucket_length) {
		detail->bucket_length = round_bucket_length(profile, slot);
	} else if (detail->bucket_length % slot) {
		detail->bucket_length += slot - detail->bucket_length % slot;
		profile_add_remark(profile,
				   "Times are stored in steps of %s, so the interval is %s.",
				   amount_time((double)slot).text,
				   amount_time((double)detail->bucket_length).text);
	}
}

Detail detail_with_intervals(unsigned flags, TimeRange range, unsigned most)
{
	bool is_short = (range.end - range.start) / NS_PER_SECOND + 2 <= most;
	return (Detail){ flags, is_short ? NS_PER_SECOND : 0, .most_buckets = most };
}
