#include "tools/views/compare/compare.h"

#include "tools/cli/destination.h"
#include "tools/select/reading.h"
#include "tools/views/compare/outcome_view.h"

#include <math.h>

static Profile *read_side(const CompareOptions *options, const SideResult *side, GError **error)
{
	g_autoptr(QueryStore) store =
		query_store_open(&(Location){ .path = side->directory }, error);
	Query query = { .selection = SELECT_ALL, .detail = diff_detail(options->diff) };
	return store ? reading_ask(options->command, store, &query, error) : NULL;
}

static bool show(const CompareOptions *options, const Outcome *outcome, GError **error)
{
	g_autoptr(Profile) a = read_side(options, &outcome->sides[SIDE_A], error);
	g_autoptr(Profile) b = a ? read_side(options, &outcome->sides[SIDE_B], error) : NULL;
	if (!b)
		return false;
	g_autoptr(Comparison) rows = NULL;
	if (a->row_count && b->row_count &&
	    !(rows = diff_compare(options->diff, a, b, false, error)))
		return false;
	g_autoptr(Destination) destination = destination_open(options->output, error);
	return destination &&
	       outcome_write(outcome, rows, diff_format(options->diff), diff_cutoff(options->diff),
			     destination->out, error) &&
	       destination_commit(destination, error);
}

static int apply_gate(const Command *command, const Outcome *outcome)
{
	double limit = outcome->plan.limit;
	GateResult result = isnan(limit) ? GATE_PASSED : interval_gate(outcome->cpu, limit);
	if (result == GATE_PASSED)
		return EXIT_SUCCESS;
	g_autofree char *change = interval_text(outcome->cpu);
	command_note(command,
		     result == GATE_FAILED
			     ? "B's CPU time is %s, which is above the limit of %g%%"
			     : "cannot tell whether B's CPU time, %s, is above the limit of %g%%",
		     change, limit);
	return result == GATE_FAILED ? EXIT_REGRESSION : EXIT_CANNOT_TELL;
}

/* A path that cannot be written should not cost a minute of runs. */
static bool check_output(const char *path, GError **error)
{
	if (path && g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR))
		return true; /* opening a pipe twice would end its reader */
	g_autoptr(Destination) destination = destination_open(path, error);
	return destination;
}

int compare_run(const CompareOptions *options)
{
	g_autoptr(GError) error = NULL;
	g_auto(Outcome) outcome = { 0 };
	if (check_output(options->output, &error) &&
	    outcome_measure(&outcome, options->command, options->settings, options->lines,
			    options->plan, &error))
		show(options, &outcome, &error);
	int status = command_finish(options->command, error);
	if (error && error->domain == INTERRUPTED_ERROR)
		return 128 + error->code;
	return status ?: apply_gate(options->command, &outcome);
}
