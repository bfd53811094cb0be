#include "tools/control/compare/pairs.h"

#include "tools/cli/end_signals.h"
#include "tools/control/compare/captured_output.h"
#include "tools/control/record/recorded_runs.h"
#include "tools/control/record/sampled_builds.h"

#include <signal.h>
#include <unistd.h>

G_DEFINE_QUARK(tally_interrupted_error, interrupted_error)

#define SHORT_RUN (G_TIME_SPAN_SECOND / 2)

enum {
	/* Each side goes first in half the pairs of a block. */
	BLOCK_SIZE = 4,
	/* A command that blocked less often than this did not start many threads or processes. */
	FEW_WAITS = 20,
};

typedef struct {
	char *argv[4];
	char *name;
	Recording recording;
	RecordedRuns runs;
	SideResult result;
} RecordedSide;

struct Pairs {
	RecordedSide sides[SIDE_COUNT];
	Settings *settings;
	CapturedOutput *output;
	int signals;
	sigset_t signal_mask; /* from before end_signals_take() */
	/* How many more times each side goes first in the current block. */
	unsigned firsts_left[SIDE_COUNT];
};

/* As for `tally record`, arguments are stored only when that is asked for. */
static char *stored_name(const char *line, bool keep_arguments)
{
	g_auto(GStrv) words = NULL;
	if (keep_arguments)
		return g_strdup(line);
	if (g_shell_parse_argv(line, NULL, &words, NULL))
		for (char **word = words; *word; word++)
			if (!strchr(*word, '='))
				return g_path_get_basename(*word);
	return g_strdup("sh");
}

static bool prepare(RecordedSide *side, const Command *command, const Settings *settings,
		    const int *stdio, GError **error)
{
	char *argv[] = { "/bin/sh", "-c", (char *)side->result.line, NULL };
	memcpy(side->argv, argv, sizeof argv);
	side->name = stored_name(side->result.line, settings->keep_arguments);
	side->result.cpu_times = g_array_new(FALSE, FALSE, sizeof(double));
	side->result.wall_times = g_array_new(FALSE, FALSE, sizeof(double));
	side->recording = (Recording){ .command = command,
				       .settings = settings,
				       .argv = side->argv,
				       .name = side->name,
				       .stdio = stdio,
				       .quiet = true };
	return recorded_runs_init(&side->runs, &side->recording, error);
}

Pairs *pairs_new(const Command *command, Settings *settings, char *const *lines, GError **error)
{
	g_autoptr(Pairs) pairs = g_new0(Pairs, 1);
	pairs->settings = settings;
	pairs->signals = -1;
	pthread_sigmask(SIG_SETMASK, NULL, &pairs->signal_mask);
	if (!(pairs->output = captured_output_new(error)))
		return NULL;
	for (Side side = 0; side < SIDE_COUNT; side++) {
		SideResult *result = &pairs->sides[side].result;
		result->line = lines[side];
		result->directory = g_build_filename(
			settings->directory, side == SIDE_A ? PREVIOUS_DIRECTORY : NULL, NULL);
		if (!prepare(&pairs->sides[side], command, settings,
			     captured_output_stdio(pairs->output), error))
			return NULL;
	}
	pairs->signals = end_signals_take();
	/* B's directory holds A's, so it is made first. */
	for (int side = SIDE_B; side >= SIDE_A; side--) {
		RecordedRuns *runs = &pairs->sides[side].runs;
		runs->watch.signals = pairs->signals;
		runs->session =
			session_open(pairs->sides[side].result.directory, SESSION_STAGED, error);
		if (!runs->session)
			return NULL;
	}
	return g_steal_pointer(&pairs);
}

void pairs_free(Pairs *pairs)
{
	for (RecordedSide *side = pairs->sides; side < pairs->sides + SIDE_COUNT; side++) {
		recorded_runs_clear(&side->runs);
		side_result_clear(&side->result);
		g_free(side->name);
	}
	g_clear_pointer(&pairs->output, captured_output_free);
	if (pairs->signals >= 0)
		close(pairs->signals);
	pthread_sigmask(SIG_SETMASK, &pairs->signal_mask, NULL);
	g_free(pairs);
}

static bool run_side(Pairs *pairs, Side side, bool (*run)(RecordedRuns *, GError **),
		     GError **error)
{
	RecordedRuns *runs = &pairs->sides[side].runs;
	captured_output_reset(pairs->output);
	if (!run(runs, error))
		return false;
	if (runs->watch.signal) {
		g_set_error(error, INTERRUPTED_ERROR, runs->watch.signal,
			    "interrupted, so there is no verdict");
		return false;
	}
	if (runs->status == 0)
		return true;
	g_autofree char *output = captured_output_tail(pairs->output);
	g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "%c failed with status %d: %s\n%s",
		    'A' + side, runs->status, pairs->sides[side].result.line,
		    *output ? output : "It printed nothing.");
	return false;
}

/*
 * Setting up BPF and a timer for each CPU takes as long as a short run. Without them there are more
 * pairs in the same time, and the runs of a pair lie closer together.
 */
bool pairs_warm_up(Pairs *pairs, GError **error)
{
	int64_t start = g_get_monotonic_time();
	if (!run_side(pairs, SIDE_A, recorded_runs_run_unsampled, error) ||
	    !run_side(pairs, SIDE_B, recorded_runs_run_unsampled, error))
		return false;
	if (g_get_monotonic_time() - start < SIDE_COUNT * SHORT_RUN) {
		pairs->settings->unwinder = PREFER_QUICK_START;
		pairs->settings->per_thread = pairs->sides[SIDE_A].runs.times.waits < FEW_WAITS &&
					      pairs->sides[SIDE_B].runs.times.waits < FEW_WAITS;
	}
	return true;
}

static bool measure_side(Pairs *pairs, Side side, GError **error)
{
	if (!run_side(pairs, side, recorded_runs_record_one, error))
		return false;
	RecordedSide *recorded = &pairs->sides[side];
	RunTimes times = recorded->runs.times;
	double cpu = (double)MAX(times.user + times.system, 1), wall = (double)times.elapsed;
	g_array_append_val(recorded->result.cpu_times, cpu);
	g_array_append_val(recorded->result.wall_times, wall);
	recorded->result.left_children = recorded->runs.summary.left_children;
	return true;
}

static Side draw_first(Pairs *pairs)
{
	unsigned *left = pairs->firsts_left;
	if (left[SIDE_A] + left[SIDE_B] == 0)
		left[SIDE_A] = left[SIDE_B] = BLOCK_SIZE / 2;
	unsigned drawn = (unsigned)g_random_int_range(0, (int)(left[SIDE_A] + left[SIDE_B]));
	Side first = drawn < left[SIDE_A] ? SIDE_A : SIDE_B;
	left[first]--;
	return first;
}

bool pairs_run_one(Pairs *pairs, GError **error)
{
	Side first = draw_first(pairs);
	return measure_side(pairs, first, error) &&
	       measure_side(pairs, first == SIDE_A ? SIDE_B : SIDE_A, error);
}

bool pairs_keep(Pairs *pairs, GError **error)
{
	RecordedRuns *a = &pairs->sides[SIDE_A].runs, *b = &pairs->sides[SIDE_B].runs;
	if (!session_retire(b->session, error) || !session_retire(a->session, error) ||
	    !session_commit(a->session, error) || !session_commit(b->session, error))
		return false;
	for (RecordedSide *side = pairs->sides; side < pairs->sides + SIDE_COUNT; side++)
		sampled_builds_keep(side->recording.command, side->result.directory, 0);
	return true;
}

void pairs_take_results(Pairs *pairs, SideResult *results)
{
	for (Side side = 0; side < SIDE_COUNT; side++) {
		results[side] = pairs->sides[side].result;
		pairs->sides[side].result = (SideResult){ 0 };
	}
}

const SideResult *pairs_result(const Pairs *pairs, Side side)
{
	return &pairs->sides[side].result;
}

void side_result_clear(SideResult *result)
{
	g_clear_pointer(&result->directory, g_free);
	g_clear_pointer(&result->cpu_times, g_array_unref);
	g_clear_pointer(&result->wall_times, g_array_unref);
}
