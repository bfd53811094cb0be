#include "tools/views/compare/outcome_view.h"

#include "tools/cli/amount.h"
#include "tools/cli/printable.h"
#include "tools/profile/note_list.h"
#include "tools/views/diff/caveats.h"
#include "tools/views/report/heading.h"

#include <math.h>

#define CONFIDENCE (100 * (1 - SIGNIFICANCE_LEVEL))
#define SHORT_RUN (10 * 1e6) /* ns */

static Moments moments_of_runs(const GArray *times)
{
	return moments_of((const double *)times->data, times->len);
}

static Verdict verdict_of(const Outcome *outcome)
{
	return interval_verdict(outcome->cpu, outcome->plan.limit);
}

static char *headline_of(const Outcome *outcome)
{
	static const char *const words[] = {
		[VERDICT_INCONCLUSIVE] = "Cannot tell whether B is faster or slower than A",
		[VERDICT_SAME] = "B is as fast as A",
		[VERDICT_FASTER] = "B is faster than A",
		[VERDICT_SLOWER] = "B is slower than A",
	};
	g_autofree char *change = interval_text(outcome->cpu);
	return g_strdup_printf("%s: CPU time %s", words[verdict_of(outcome)], change);
}

static void describe_doubt(const Outcome *outcome, GPtrArray *notes)
{
	const PairPlan *plan = &outcome->plan;
	bool undecided = isnan(plan->limit)
				 ? verdict_of(outcome) == VERDICT_INCONCLUSIVE
				 : interval_gate(outcome->cpu, plan->limit) == GATE_UNDECIDED;
	if (outcome->cpu.widened)
		add_note(notes,
			 "A few runs were far from the rest. The change is that of a usual "
			 "pair, and its interval is widened to hold that of all runs together.");
	else if (undecided && outcome->stopped == STOPPED_AT_TIME_LIMIT)
		add_note(notes, "The time was up before the interval was tight. Raise --max-time.");
	else if (undecided)
		add_note(notes, "The runs vary too much for this many pairs. %s",
			 plan->pair_count ? "Raise -r, or leave it out."
					  : "Give the commands more work.");
}

static GPtrArray *notes_of(const Outcome *outcome, const Comparison *rows)
{
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
	describe_doubt(outcome, notes);
	double longest = 0;
	for (Side side = 0; side < SIDE_COUNT; side++) {
		longest = MAX(longest, moments_of_runs(outcome->sides[side].cpu_times).mean);
		if (outcome->sides[side].left_children)
			add_note(notes, "%c left processes running. Their CPU time is not counted.",
				 'A' + side);
	}
	if (longest < SHORT_RUN)
		add_note(notes,
			 "A run takes under %s of CPU time, so starting the shell and the "
			 "program is much of it. Give the commands more work.",
			 amount_time(SHORT_RUN).text);
	if (rows)
		comparison_describe_sides(rows, notes);
	else
		add_note(notes, "A side has no samples, so no functions are compared.");
	return notes;
}

static void print_side(const Outcome *outcome, Side side, Terminal *terminal)
{
	const SideResult *result = &outcome->sides[side];
	terminal_paragraph(terminal, STYLE_DIM, 3, "%c: %s CPU and %s wall a run: %s", 'A' + side,
			   amount_time(moments_of_runs(result->cpu_times).mean).text,
			   amount_time(moments_of_runs(result->wall_times).mean).text,
			   result->line);
}

static void print_text(const Outcome *outcome, const Comparison *rows, const GPtrArray *notes,
		       Cutoff cutoff, FILE *out)
{
	static const Style styles[] = { [VERDICT_INCONCLUSIVE] = STYLE_YELLOW,
					[VERDICT_SAME] = STYLE_BOLD,
					[VERDICT_FASTER] = STYLE_GREEN,
					[VERDICT_SLOWER] = STYLE_RED };
	g_autoptr(Terminal) terminal = terminal_open(out, false);
	g_autofree char *headline = headline_of(outcome);
	g_autofree char *wall = interval_text(outcome->wall);
	terminal_paragraph(terminal, styles[verdict_of(outcome)], 0, "%s", headline);
	if (outcome->pair_count > 1)
		terminal_paragraph(terminal, STYLE_PLAIN, 0,
				   "Wall time %s; %g%% intervals from %u pairs of runs", wall,
				   CONFIDENCE, outcome->pair_count);
	else
		terminal_paragraph(terminal, STYLE_PLAIN, 0, "Wall time %s; one pair of runs",
				   wall);
	print_side(outcome, SIDE_A, terminal);
	print_side(outcome, SIDE_B, terminal);
	notes_print_first(notes, "--format json", terminal);
	if (!rows)
		return;
	fputc('\n', terminal->out);
	changes_print_table(rows, cutoff, terminal);
	g_autofree char *directory = text_as_shell_word(outcome->sides[SIDE_B].directory);
	terminal_paragraph(terminal, STYLE_DIM, 0, "Next: tally diff -d %s --inclusive", directory);
}

static void set_interval(json_object *object, ConfidenceInterval interval, double limit)
{
	json_set_real(object, "change", interval.change);
	json_set_real(object, "low", isfinite(interval.high) ? interval.low : NAN);
	json_set_real(object, "high", interval.high);
	json_set_text(object, "verdict", verdict_name(interval_verdict(interval, limit)));
}

static json_object *side_object(const SideResult *result)
{
	json_object *side = json_object_new_object();
	json_set_text(side, "command", result->line);
	json_set_text(side, "session", result->directory);
	json_set_real(side, "cpu_time", moments_of_runs(result->cpu_times).mean);
	json_set_real(side, "wall_time", moments_of_runs(result->wall_times).mean);
	return side;
}

static void write_json(const Outcome *outcome, const Comparison *rows, const GPtrArray *notes,
		       Cutoff cutoff, FILE *out)
{
	static const char *const reasons[] = { [STOPPED_AT_COUNT] = "count",
					       [STOPPED_WHEN_TIGHT] = "tight",
					       [STOPPED_AT_TIME_LIMIT] = "time" };
	g_autoptr(json_object) head = json_document_new();
	set_interval(head, outcome->cpu, outcome->plan.limit);
	json_set_real(head, "confidence", CONFIDENCE);
	json_set_count(head, "pairs", outcome->pair_count);
	json_set_text(head, "stopped", reasons[outcome->stopped]);
	json_object *wall = json_object_new_object();
	set_interval(wall, outcome->wall, NAN);
	json_set(head, "wall", wall);
	json_set(head, "before", side_object(&outcome->sides[SIDE_A]));
	json_set(head, "after", side_object(&outcome->sides[SIDE_B]));
	json_set_text(head, "unit", rows ? comparison_unit(rows) : NULL);
	json_set_notes(head, notes);
	if (rows) {
		changes_write_rows(rows, head, FORMAT_JSON, cutoff, out);
	} else {
		json_set_array(head, "rows");
		json_document_print(head, out);
	}
}

static bool write_page(const Outcome *outcome, const Comparison *rows, GPtrArray *notes, FILE *out,
		       GError **error)
{
	g_autofree char *headline = headline_of(outcome);
	g_autofree char *wall = interval_text(outcome->wall);
	if (!rows) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
			    "a side has no samples, so there is no page to draw\n%s.", headline);
		return false;
	}
	g_ptr_array_insert(notes, 0,
			   g_strdup_printf("%s, wall time %s, from %u pairs of runs.", headline,
					   wall, outcome->pair_count));
	return changes_write_page(rows, notes, out, error);
}

bool outcome_write(const Outcome *outcome, const Comparison *rows, Format format, Cutoff cutoff,
		   FILE *out, GError **error)
{
	g_autoptr(GPtrArray) notes = notes_of(outcome, rows);
	if (format == FORMAT_HTML)
		return write_page(outcome, rows, notes, out, error);
	if (format == FORMAT_JSON)
		write_json(outcome, rows, notes, cutoff, out);
	else
		print_text(outcome, rows, notes, cutoff, out);
	return true;
}
