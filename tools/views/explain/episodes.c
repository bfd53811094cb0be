#include "tools/views/explain/episodes.h"

#include <math.h>
#include <stdlib.h>

#define SMOOTHING_SECONDS 3.0
#define HISTORY_SECONDS 20.0
/*
 * A short burst is diluted in a long interval. So in intervals longer than this, the least rate is
 * lowered to what a burst of this many seconds would give.
 */
#define BURST_SECONDS 20.0

enum {
	LEAST_HISTORY_LENGTH = 3, /* in intervals, as are the next three */
	MOST_HISTORY_LENGTH = 120,
	LEVEL_LIFETIME = 30,
	LONG_EPISODE = 60,
	/* A rise must pass the upper quartile by this many interquartile ranges. */
	SPREADS = 3,
	/* Standard deviations of sampling noise: for a rise to start, and for its whole excess. */
	DEVIATIONS_TO_START = 4,
	DEVIATIONS_IN_ALL = 6,
	ROUTINE_REPEATS = 3,
};

typedef struct {
	const RateSeries *series;
	LeastRise least;
	size_t window, history; /* in intervals */
	GArray *episodes;
} Finder;

typedef struct {
	double usual, limit;
} Level;

/* NAN if nothing was sampling. */
static double mean_of(const RateSeries *series, IntervalRange range)
{
	double sum = 0, count = 0;
	for (size_t i = range.start; i < MIN(range.end, series->count); i++) {
		sum += isnan(series->rates[i]) ? 0 : series->rates[i];
		count += !isnan(series->rates[i]);
	}
	return count ? sum / count : NAN;
}

/* The mean rate over the window that starts at `index`. NAN if nothing was sampling at `index`. */
static double smoothed(const Finder *finder, size_t index)
{
	return isnan(finder->series->rates[index])
		       ? NAN
		       : mean_of(finder->series, (IntervalRange){ index, index + finder->window });
}

static double excess_of(const RateSeries *series, IntervalRange range, double usual)
{
	double excess = 0;
	for (size_t i = range.start; i < range.end; i++)
		excess += isnan(series->rates[i]) ? 0 : series->rates[i] - usual;
	return excess * series->seconds;
}

/* The range whose rates exceed `level` by the largest sum. */
static IntervalRange heaviest_range(const RateSeries *series, IntervalRange within, double level)
{
	IntervalRange best = { within.start, within.start };
	double best_sum = 0, sum = 0;
	for (size_t i = within.start, start = i; i < within.end; i++) {
		sum += isnan(series->rates[i]) ? 0 : series->rates[i] - level;
		if (sum <= 0) {
			sum = 0;
			start = i + 1;
		} else if (sum > best_sum) {
			best_sum = sum;
			best = (IntervalRange){ start, i + 1 };
		}
	}
	return best;
}

IntervalRange episode_locate(const RateSeries *series, double usual)
{
	IntervalRange all = { 0, series->count }, found = all;
	for (int round = 0; round < 3 && found.start < found.end; round++)
		found = heaviest_range(series, all, (usual + mean_of(series, found)) / 2);
	return found;
}

static int compare_rates(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;
	return (a > b) - (a < b);
}

/* From the latest `quiet` rates: the usual one, and the limit above which a rise starts. */
static Level level_of(const Finder *finder, const GArray *quiet)
{
	double rates[MOST_HISTORY_LENGTH];
	size_t count = MIN(quiet->len, MOST_HISTORY_LENGTH);
	memcpy(rates, &g_array_index(quiet, double, quiet->len - count), count * sizeof *rates);
	qsort(rates, count, sizeof *rates, compare_rates);
	double low = rates[count / 4], usual = rates[count / 2], high = rates[count * 3 / 4];
	double grain = finder->series->grain / ((double)finder->window * finder->series->seconds);
	double limit = MAX(usual * finder->least.ratio, usual + finder->least.rate);
	limit = MAX(limit, high + SPREADS * (high - low));
	limit = MAX(limit, usual + DEVIATIONS_TO_START * sqrt(MAX(usual, grain) * grain));
	return (Level){ usual, limit };
}

/* Follows a rise from `within.start` until the rate has stayed below `level` for two windows. */
static IntervalRange follow_rise(const Finder *finder, IntervalRange within, double level)
{
	size_t end = within.start + finder->window;
	for (size_t i = within.start; i < within.end && i <= end + finder->window; i++)
		if (smoothed(finder, i) > level)
			end = i + finder->window;
	return (IntervalRange){ within.start, MIN(end, within.end) };
}

static bool stands_out(const Finder *finder, const Episode *episode)
{
	const RateSeries *series = finder->series;
	double excess = excess_of(series, episode->when, episode->usual);
	double expected = episode->usual * series->seconds *
			  (double)(episode->when.end - episode->when.start);
	return excess >= finder->least.amount &&
	       excess >= DEVIATIONS_IN_ALL * sqrt(MAX(expected, series->grain) * series->grain);
}

/* Whether rises of a third of its size or more come again and again, all through the series. */
static bool is_routine(const Finder *finder, const Episode *episode)
{
	const RateSeries *series = finder->series;
	double level = episode->usual + (episode->rate - episode->usual) / 3;
	double least = excess_of(series, episode->when, episode->usual) / 3;
	size_t repeats = 0, last_end = 0, longest_pause = 0;
	for (size_t i = 0; i < series->count; i++) {
		if (!(series->rates[i] > level))
			continue;
		IntervalRange rise = { i, i };
		while (rise.end < series->count && series->rates[rise.end] > level)
			rise.end++;
		i = rise.end;
		if (excess_of(series, rise, episode->usual) < least)
			continue;
		repeats += rise.end <= episode->when.start || rise.start >= episode->when.end;
		longest_pause = MAX(longest_pause, rise.start - last_end);
		last_end = rise.end;
	}
	return repeats >= ROUTINE_REPEATS &&
	       MAX(longest_pause, series->count - last_end) <= series->count / 3;
}

/* False, with `when` set all the same, for a rise that is not worth a mention. */
static bool judge_rise(const Finder *finder, IntervalRange within, Level level, Episode *episode)
{
	double halfway = (level.usual + level.limit) / 2;
	episode->when =
		heaviest_range(finder->series, follow_rise(finder, within, halfway), halfway);
	episode->rate = mean_of(finder->series, episode->when);
	episode->usual = level.usual;
	return stands_out(finder, episode) && !is_routine(finder, episode);
}

static void scan(const Finder *finder, IntervalRange within)
{
	g_autoptr(GArray) quiet = g_array_new(FALSE, FALSE, sizeof(double));
	Episode episode = { .when = { within.start, within.start } };
	size_t quiet_since = within.start, judged_until = 0, level_age = LEVEL_LIFETIME;
	Level level = { 0 };
	for (size_t i = within.start; i < within.end; i++) {
		double rate = smoothed(finder, i);
		if (isnan(rate))
			continue;
		bool is_due = quiet->len >= finder->history && i >= judged_until &&
			      rate > finder->least.rate;
		if (++level_age > LEVEL_LIFETIME ? is_due : is_due && rate > level.limit) {
			level = level_of(finder, quiet);
			level_age = 0;
		}
		bool rises = is_due && rate > level.limit;
		if (!rises ||
		    !judge_rise(finder, (IntervalRange){ i, within.end }, level, &episode)) {
			judged_until = rises ? episode.when.end : judged_until;
			g_array_append_val(quiet, rate);
			continue;
		}
		if (i - quiet_since >= finder->history)
			episode.baseline =
				(IntervalRange){ i - MIN(i - quiet_since, MOST_HISTORY_LENGTH), i };
		g_array_append_val(finder->episodes, episode);
		if (episode.when.end - episode.when.start >= LONG_EPISODE)
			scan(finder, episode.when);
		quiet_since = episode.when.end;
		i = quiet_since - 1;
	}
}

void episodes_find(const RateSeries *series, LeastRise least, GArray *episodes)
{
	least.rate *= MIN(BURST_SECONDS / series->seconds, 1);
	Finder finder = {
		series, least, (size_t)ceil(SMOOTHING_SECONDS / series->seconds),
		MAX((size_t)ceil(HISTORY_SECONDS / series->seconds), LEAST_HISTORY_LENGTH), episodes
	};
	scan(&finder, (IntervalRange){ 0, series->count });
}
