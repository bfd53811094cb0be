#include "libsample/store/header.h"

#include <time.h>

Header *header_copy(const Header *header)
{
	CounterInfo *counters = g_new(CounterInfo, header->counter_count);
	for (size_t i = 0; i < header->counter_count; i++) {
		counters[i] = header->counters[i];
		counters[i].name = g_strdup(counters[i].name);
		counters[i].unit = g_strdup(counters[i].unit);
		counters[i].pmu = g_strdup(counters[i].pmu);
	}
	Header *copy = g_new(Header, 1);
	*copy = *header;
	copy->host = g_strdup(header->host);
	copy->boot_id = g_strdup(header->boot_id);
	copy->architecture = g_strdup(header->architecture);
	copy->kernel_release = g_strdup(header->kernel_release);
	copy->cpu_type = g_strdup(header->cpu_type);
	copy->counters = counters;
	if (header->summary.sums)
		copy->summary.sums = g_memdup2(header->summary.sums,
					       header->counter_count * sizeof(CounterSums));
	return copy;
}

void header_free(Header *header)
{
	if (!header)
		return;
	for (size_t i = 0; i < header->counter_count; i++) {
		g_free((char *)header->counters[i].name);
		g_free((char *)header->counters[i].unit);
		g_free((char *)header->counters[i].pmu);
	}
	g_free((CounterInfo *)header->counters);
	g_free((char *)header->host);
	g_free((char *)header->boot_id);
	g_free((char *)header->architecture);
	g_free((char *)header->kernel_release);
	g_free((char *)header->cpu_type);
	g_free((CounterSums *)header->summary.sums);
	g_free(header);
}

const char *loss_reason_name(LossReason reason)
{
	static const char *const names[LOSS_REASON_COUNT] = {
		[LOSS_RING] = "ring",		[LOSS_QUEUE] = "queue",
		[LOSS_DISK] = "disk",		[LOSS_MALFORMED] = "malformed",
		[LOSS_SIDE_BAND] = "side-band", [LOSS_THROTTLE] = "throttle",
		[LOSS_OTHER] = "other",		[LOSS_SKIPPED] = "skipped",
	};
	return names[reason];
}

const char *gap_reason_name(GapReason reason)
{
	static const char *const names[GAP_REASON_COUNT] = {
		[GAP_UNKNOWN] = "unknown",
		[GAP_DIRECTORY_GONE] = "directory-gone",
		[GAP_SOCKET_GONE] = "socket-gone",
		[GAP_CGROUP_GONE] = "cgroup-gone",
	};
	return names[reason];
}

bool gap_continues(const Gap *earlier, const Gap *later)
{
	return earlier->reason == later->reason && !g_strcmp0(earlier->subject, later->subject) &&
	       earlier->range.start <= later->range.start &&
	       later->range.start <= earlier->range.end;
}

bool loss_reason_counts_samples(LossReason reason)
{
	return reason != LOSS_SIDE_BAND && reason != LOSS_THROTTLE;
}

static int64_t clock_now(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

ClockPair clock_pair_now(void)
{
	/* Being preempted between the two clocks would look like a step of the wall clock. */
	const int64_t tolerance = 100000;
	for (int tries = 1;; tries++) {
		int64_t before = clock_now(CLOCK_MONOTONIC);
		int64_t wall = clock_now(CLOCK_REALTIME);
		if (clock_now(CLOCK_MONOTONIC) - before < tolerance || tries == 5)
			return (ClockPair){ before, wall };
	}
}

static int64_t round_up(int64_t time, int64_t step)
{
	return time <= 0 || time > INT64_MAX - step ? time : (time + step - 1) / step * step;
}

TimeRange time_range_in_slots(TimeRange range, uint64_t resolution)
{
	int64_t step = CLAMP(resolution, 1, INT64_MAX);
	return (TimeRange){ round_up(range.start, step), round_up(range.end, step) };
}

TimeRange summary_exact_range(const SummaryInfo *summary, TimeRange span, TimeRange range)
{
	int64_t step = CLAMP(summary->step, 1, INT64_MAX);
	if (range.start > span.start)
		range.start = round_up(range.start, step);
	if (range.end < span.end)
		range.end -= range.end % step;
	return range;
}
