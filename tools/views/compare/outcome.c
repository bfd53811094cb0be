#include "tools/views/compare/outcome.h"

#include "tools/cli/progress.h"

#include <math.h>
#include <unistd.h>

/* Where stderr is a log, a line this often shows that the job is alive. */
#define LOG_EVERY (10 * G_TIME_SPAN_SECOND)

char *interval_text(ConfidenceInterval interval)
{
	if (!isfinite(interval.high))
		return g_strdup_printf("%+.1f%%", interval.change);
	return g_strdup_printf("%+.1f%% (%+.1f%% to %+.1f%%)", interval.change, interval.low,
			       interval.high);
}

static ConfidenceInterval interval_between(const GArray *a, const GArray *b, Look look)
{
	return interval_of_pairs((const double *)a->data, (const double *)b->data, a->len, look);
}

static void take_look(Outcome *outcome, const Pairs *pairs, Look look)
{
	const SideResult *a = pairs_result(pairs, SIDE_A), *b = pairs_result(pairs, SIDE_B);
	outcome->pair_count = a->cpu_times->len;
	outcome->cpu = interval_between(a->cpu_times, b->cpu_times, look);
	outcome->wall = interval_between(a->wall_times, b->wall_times, look);
}

/* Judges the pairs so far, and says whether they are the last. */
static bool is_over(Outcome *outcome, const Pairs *pairs, unsigned count, uint64_t elapsed)
{
	const PairPlan *plan = &outcome->plan;
	if (plan->pair_count) {
		take_look(outcome, pairs, LOOK_ONLY);
		outcome->stopped = STOPPED_AT_COUNT;
		return count == plan->pair_count;
	}
	if (count == MOST_PAIRS || (count >= FEWEST_PAIRS && elapsed >= plan->time_limit)) {
		take_look(outcome, pairs, LOOK_LAST);
		outcome->stopped = count == MOST_PAIRS ? STOPPED_AT_COUNT : STOPPED_AT_TIME_LIMIT;
		return true;
	}
	take_look(outcome, pairs, LOOK_EARLY);
	outcome->stopped = STOPPED_WHEN_TIGHT;
	return is_early_look(count) && interval_is_enough(outcome->cpu, plan->limit);
}

static char *progress_text(const Outcome *outcome)
{
	/* The first few intervals are too wide to be worth reading. */
	ConfidenceInterval shown = outcome->cpu;
	shown.high = outcome->pair_count > FEWEST_PAIRS ? shown.high : INFINITY;
	g_autofree char *change = interval_text(shown);
	return g_strdup_printf("pair %u, %s so far", outcome->pair_count, change);
}

static bool run_pairs(Outcome *outcome, Pairs *pairs, const Command *command, GError **error)
{
	const PairPlan *plan = &outcome->plan;
	g_auto(Progress) progress = progress_start("");
	int64_t next_line = isatty(STDERR_FILENO) ? INT64_MAX : progress.start_time + LOG_EVERY;
	for (unsigned count = 1; pairs_run_one(pairs, error); count++) {
		int64_t now = g_get_monotonic_time();
		if (is_over(outcome, pairs, count, (uint64_t)(now - progress.start_time) * 1000))
			return true;
		g_autofree char *text = progress_text(outcome);
		progress.what = text;
		progress_update(&progress, count, plan->pair_count);
		if (now >= next_line) {
			command_note(command, "%s", text);
			next_line = now + LOG_EVERY;
		}
	}
	return false;
}

bool outcome_measure(Outcome *outcome, const Command *command, Settings *settings,
		     char *const *lines, PairPlan plan, GError **error)
{
	outcome->plan = plan;
	g_autoptr(Pairs) pairs = pairs_new(command, settings, lines, error);
	if (!pairs || !pairs_warm_up(pairs, error) || !run_pairs(outcome, pairs, command, error) ||
	    !pairs_keep(pairs, error))
		return false;
	pairs_take_results(pairs, outcome->sides);
	return true;
}

void outcome_clear(Outcome *outcome)
{
	for (Side side = 0; side < SIDE_COUNT; side++)
		side_result_clear(&outcome->sides[side]);
}
