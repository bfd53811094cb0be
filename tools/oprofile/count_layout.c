#include "tools/oprofile/count_layout.h"

#include "tools/oprofile/old_text.h"

#include <inttypes.h>

static double percent_counted(const Count *count)
{
	return percent_of(count->running, count->enabled);
}

/* NAME[:MASK:KERNEL:USER], in a buffer that is returned by value. */
typedef struct {
	char text[128];
} EventName;

static EventName name_of(const Count *count)
{
	const TallyEventInfo *event = count->key.event;
	EventName name;
	if (event->levels_given && event->type != PERF_TYPE_TRACEPOINT &&
	    event->type != PERF_TYPE_BREAKPOINT)
		snprintf(name.text, sizeof name.text, "%.*s:0x%" PRIx64 ":%d:%d",
			 (int)strcspn(event->label, ":"), event->label, event->unit_mask,
			 event->kernel, event->user);
	else
		g_strlcpy(name.text, event->label, sizeof name.text);
	return name;
}

static void put_ids(const char *kind, const GArray *ids, FILE *out)
{
	fputs(kind, out);
	for (size_t i = 0; i < ids->len; i++)
		fprintf(out, "%c%d", i ? ',' : ' ', g_array_index(ids, pid_t, i));
}

static void put_target(const StatOptions *options, FILE *out)
{
	if (options->all)
		fputs(tally_cpus_count(&options->cpus) ? "the specified CPU(s)"
						       : "the whole system",
		      out);
	else if (options->pids->len)
		put_ids("process(es)", options->pids, out);
	else if (options->tids->len)
		put_ids("thread(s)", options->tids, out);
	else
		put_printable(options->program[0], out);
}

static void put_timestamp(const char *before, const StatOptions *options, FILE *out)
{
	int64_t tenths = g_get_real_time() / (G_USEC_PER_SEC / 10);
	fprintf(out, "%s%" PRId64, before, tenths / 10);
	if (options->interval % (G_USEC_PER_SEC * UINT64_C(1000)))
		fprintf(out, ".%" PRId64, tenths % 10);
	fputc('\n', out);
}

void count_layout_table(FILE *out, const StatOptions *options, const Counts *counts,
			G_GNUC_UNUSED uint64_t time)
{
	g_autoptr(GPtrArray) rows = counts_rows(counts);
	Count **all = (Count **)rows->pdata;
	bool scaled = false;
	uint64_t enabled = 0;
	int width = strlen("Event");
	for (size_t i = 0; i < rows->len; i++) {
		scaled |= all[i]->running < all[i]->enabled;
		enabled = MAX(enabled, all[i]->enabled);
		width = MAX(width, (int)strlen(name_of(all[i]).text));
	}
	if (options->interval)
		put_timestamp("\nCurrent time (seconds since epoch): ", options, out);
	fprintf(out,
		"\nEvents were actively counted for %" PRIu64
		" nanoseconds.\nEvent counts (%s) for ",
		enabled, scaled ? "scaled" : "actual");
	put_target(options, out);
	fprintf(out, ":\n\t%-*s    ", width, "Event");
	if (options->split != SPLIT_NONE)
		fprintf(out, "%-10s", options->split == SPLIT_BY_CPU ? "CPU" : "Task ID");
	fprintf(out, "%-25s%s\n", "Count", "% time counted");
	for (size_t i = 0; i < rows->len; i++) {
		fprintf(out, "\t%-*s    ", width, name_of(all[i]).text);
		if (options->split != SPLIT_NONE)
			fprintf(out, "%-10d", all[i]->key.place);
		fprintf(out, "%-25s%.2f\n", amount_count(all[i]->scaled).text,
			percent_counted(all[i]));
	}
}

void count_layout_brief(FILE *out, const StatOptions *options, const Counts *counts,
			G_GNUC_UNUSED uint64_t time)
{
	if (options->interval)
		put_timestamp("timestamp,", options, out);
	g_autoptr(GPtrArray) rows = counts_rows(counts);
	for (size_t i = 0; i < rows->len; i++) {
		const Count *count = rows->pdata[i];
		if (options->split != SPLIT_NONE)
			fprintf(out, "%d,", count->key.place);
		fprintf(out, "%s,%" PRIu64 ",%.2f\n", name_of(count).text, count->scaled,
			percent_counted(count));
	}
}
