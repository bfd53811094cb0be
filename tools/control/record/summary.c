#include "tools/control/record/summary.h"

#include "tools/cli/amount.h"
#include "tools/cli/printable.h"
#include "tools/cli/terminal.h"
#include "tools/profile/counters.h"
#include "tools/profile/coverage_notes.h"
#include "tools/profile/profile.h"

#include <math.h>

enum {
	CHILDREN_NAMED = 3
};

void record_summary_add_run(RecordSummary *summary, const Recorder *recorder,
			    const WriterTotals *totals, const RunTimes *times)
{
	summary->runs++;
	summary->elapsed += times->elapsed;
	summary->bytes += totals->bytes;
	summary->unwinder = recorder_unwinder(recorder);
	if (!summary->notes)
		summary->notes = g_ptr_array_new_with_free_func(g_free);
	const GPtrArray *notes = recorder_notes(recorder);
	for (guint i = 0; i < notes->len; i++)
		if (!g_ptr_array_find_with_equal_func(summary->notes, notes->pdata[i], g_str_equal,
						      NULL))
			g_ptr_array_add(summary->notes, g_strdup(notes->pdata[i]));

	Coverage *coverage = &summary->coverage;
	coverage->samples += totals->samples;
	coverage->truncated += totals->truncated;
	coverage->throttled += totals->lost[LOSS_THROTTLE];
	for (LossReason reason = 0; reason < LOSS_REASON_COUNT; reason++) {
		coverage->losses[reason] += totals->lost[reason];
		coverage->lost += loss_reason_counts_samples(reason) ? totals->lost[reason] : 0;
	}
	coverage->wall_time += times->followed ? times->elapsed : 0;
	coverage->user_time += times->user;
	coverage->system_time += times->system;

	const Allocations *allocations = collector_allocations(recorder_collector(recorder));
	if (allocations) {
		AllocTotals run = allocations_totals(allocations);
		summary->memory.made += run.made;
		summary->memory.unfreed += run.unfreed;
		summary->memory.peak = MAX(summary->memory.peak, run.peak);
	}

	const Header *header = recorder_header(recorder);
	uint32_t timer = header_timer(header);
	coverage_add_counters(coverage, header);
	if (timer != NO_INDEX)
		coverage->sampled_time +=
			collector_total(recorder_collector(recorder), timer).weight;
}

void record_summary_note_children(RecordSummary *summary, const Recorder *recorder)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	collector_list_running(recorder_collector(recorder), names);
	guint count = names->len;
	if (count == 0)
		return;
	summary->left_children = true;
	g_ptr_array_set_size(names, (gint)MIN(count, CHILDREN_NAMED));
	g_ptr_array_add(names, NULL);
	g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
	g_ptr_array_add(summary->notes,
			g_strdup_printf("The command left %u %s running, no longer sampled: %s%s",
					count, count == 1 ? "child" : "children", list,
					count > CHILDREN_NAMED ? ", ..." : "."));
}

static char *describe_totals(const RecordSummary *summary, const Settings *settings)
{
	const Coverage *coverage = &summary->coverage;
	GString *text = g_string_new(NULL);
	if (summary->runs > 1)
		g_string_append_printf(text, "%u runs, ", summary->runs);
	g_string_append_printf(text, "%s wall", amount_time(summary->elapsed).text);
	uint64_t cpu = coverage->user_time + coverage->system_time ?: coverage->sampled_time;
	if (cpu)
		g_string_append_printf(text, ", %s CPU", amount_time(cpu).text);
	if (settings->alloc)
		g_string_append_printf(text, "; %s allocated, %s at the peak, %s never freed",
				       amount_bytes(summary->memory.made).text,
				       amount_bytes(summary->memory.peak).text,
				       amount_bytes(summary->memory.unfreed).text);
	g_string_append_printf(text, "; %s %s, %s lost", amount_count(coverage->samples).text,
			       settings->off_cpu	? "samples and waits"
			       : coverage->samples == 1 ? "sample"
							: "samples",
			       amount_count(coverage->lost).text);
	/* Rounded down, so that 100% means all. */
	double whole = percent_of(coverage->samples - coverage->truncated, coverage->samples);
	if (coverage->samples && settings->call_graph != CALL_GRAPH_NONE)
		g_string_append_printf(text, ", %.4g%% whole stacks", floor(whole * 10) / 10);
	g_autofree char *size = g_format_size(summary->bytes);
	g_string_append_printf(text, "; %s in %s", size, settings->directory);
	return g_string_free(text, FALSE);
}

static void describe_gaps(const GapList *list, GPtrArray *notes)
{
	for (const Gap *gap = list->gaps; gap < list->gaps + list->count; gap++) {
		g_autofree char *cause = gap_describe_cause(gap);
		g_ptr_array_add(
			notes,
			g_strdup_printf(
				"Samples are missing for %s: %s.",
				amount_time((uint64_t)(gap->range.end - gap->range.start)).text,
				cause));
	}
}

static char *describe_next(const Recording *recording)
{
	const char *directory = recording->settings->directory;
	if (recording->next)
		return g_strdup(recording->next);
	if (strcmp(directory, RECORD_DIRECTORY) == 0)
		return g_strdup("tally report");
	g_autofree char *word = text_as_shell_word(directory);
	return g_strconcat("tally report -d ", word, NULL);
}

void record_summary_print(RecordSummary *summary, const Recording *recording)
{
	const Settings *settings = recording->settings;
	Coverage *coverage = &summary->coverage;
	coverage->frame_pointers = settings->call_graph == CALL_GRAPH_FP;
	coverage->stack_copies = strcmp(summary->unwinder, "copy") == 0;
	describe_gaps(&summary->gaps, summary->notes);
	coverage_describe(coverage, summary->notes);

	g_autoptr(Terminal) terminal = terminal_open(stderr, false);
	g_autofree char *totals = describe_totals(summary, settings);
	terminal_paragraph(terminal, STYLE_PLAIN, 2, "%s: %s", recording->command->name, totals);
	for (guint i = 0; i < summary->notes->len; i++)
		terminal_paragraph(terminal, STYLE_YELLOW, 2, "%s",
				   (char *)summary->notes->pdata[i]);
	g_autofree char *next = describe_next(recording);
	terminal_paragraph(terminal, STYLE_PLAIN, 2, "Next: %s", next);
}

void record_summary_clear(RecordSummary *summary)
{
	g_clear_pointer(&summary->notes, g_ptr_array_unref);
	gap_list_clear(&summary->gaps);
}
