#include "tools/query/files/runs.h"

#include "tools/profile/counters.h"
#include "tools/profile/coverage_notes.h"
#include "tools/profile/intern_table.h"

/* A shorter break is a flush or a rotation, and no gap. */
#define SHORTEST_GAP NS_PER_SECOND

typedef struct {
	uint8_t uuid[UUID_SIZE];
	uint64_t wall_time, user_time, system_time, sampled_time;
	uint64_t runtime_stacks, runtime_missed;
} Run;

struct Runs {
	Profile *profile;
	bool whole_runs;
	InternTable runs;
	GArray *intervals;
};

struct RunFacts {
	Tables tables;
	GStringChunk *strings;
	uint64_t sampled_time;
};

static const char *copy_text(RunFacts *copy, const char *text)
{
	return text ? g_string_chunk_insert(copy->strings, text) : NULL;
}

RunFacts *run_facts_new(const Tables *tables, uint64_t sampled_time)
{
	RunFacts *copy = g_new(RunFacts, 1);
	copy->strings = g_string_chunk_new(128);
	copy->sampled_time = sampled_time;
	Fact *facts = g_new(Fact, tables->fact_count);
	for (size_t i = 0; i < tables->fact_count; i++)
		facts[i] = (Fact){ copy_text(copy, tables->facts[i].key),
				   copy_text(copy, tables->facts[i].value) };
	const char **sentences = g_new(const char *, tables->note_count);
	for (size_t i = 0; i < tables->note_count; i++)
		sentences[i] = copy_text(copy, tables->notes[i]);
	Gap *gaps = g_memdup2(tables->gaps, tables->gap_count * sizeof(Gap));
	for (size_t i = 0; i < tables->gap_count; i++)
		gaps[i].subject = copy_text(copy, gaps[i].subject);

	copy->tables = (Tables){
		.facts = facts,
		.notes = sentences,
		.intervals =
			g_memdup2(tables->intervals, tables->interval_count * sizeof(TimeRange)),
		.losses = g_memdup2(tables->losses, tables->loss_count * sizeof(Loss)),
		.gaps = gaps,
		.fact_count = tables->fact_count,
		.note_count = tables->note_count,
		.interval_count = tables->interval_count,
		.loss_count = tables->loss_count,
		.gap_count = tables->gap_count,
	};
	return copy;
}

void run_facts_free(RunFacts *facts)
{
	const Tables *tables = &facts->tables;
	const void *copies[] = { tables->facts, tables->notes, tables->intervals, tables->losses,
				 tables->gaps };
	for (size_t i = 0; i < G_N_ELEMENTS(copies); i++)
		g_free((void *)copies[i]);
	g_string_chunk_free(facts->strings);
	g_free(facts);
}

Runs *runs_new(Profile *profile, bool whole_runs)
{
	Runs *runs = g_new(Runs, 1);
	*runs = (Runs){ profile, whole_runs, intern_table_make(sizeof(Run), UUID_SIZE),
			g_array_new(FALSE, FALSE, sizeof(TimeRange)) };
	return runs;
}

void runs_free(Runs *runs)
{
	intern_table_clear(&runs->runs);
	g_array_unref(runs->intervals);
	g_free(runs);
}

static void keep_text(Profile *profile, const char **kept, const char *text)
{
	if (text)
		*kept = profile_intern(profile, text);
}

static void add_origin(Profile *profile, const Header *header, const Tables *tables)
{
	ProfileOrigin *origin = &profile->origin;
	keep_text(profile, &origin->host, header->host);
	keep_text(profile, &origin->architecture, header->architecture);
	keep_text(profile, &origin->kernel_release, header->kernel_release);
	keep_text(profile, &origin->cpu_model, header->cpu_type);
	origin->cpu_mhz = header->cpu_mhz;
	origin->cpu_count = header->cpu_count;
	origin->format_version = MAX(origin->format_version, header->version);

	keep_text(profile, &origin->command, tables_fact(tables, FACT_COMMAND));
	keep_text(profile, &origin->collector, tables_fact(tables, FACT_SOURCE));
	keep_text(profile, &origin->scope, tables_fact(tables, FACT_SCOPE));
	keep_text(profile, &origin->target, tables_fact(tables, FACT_TARGET));
	keep_text(profile, &origin->exit_status, tables_fact(tables, FACT_EXIT_STATUS));
	keep_text(profile, &origin->unwinder_reason, tables_fact(tables, FACT_UNWINDER_REASON));
	const char *unwinder = tables_fact(tables, FACT_UNWINDER);
	bool differs = unwinder && origin->unwinder && !g_str_equal(unwinder, origin->unwinder);
	keep_text(profile, &origin->unwinder, differs ? "mixed" : unwinder);
}

static void add_counters(Profile *profile, const Header *header)
{
	coverage_add_counters(&profile->coverage, header);
	for (size_t i = 0; i < header->counter_count; i++)
		if (header->counters[i].flags & COUNTS_BY_TIMER)
			profile_add_remark(profile,
					   "The machine had no hardware counter for the event "
					   "asked for, so the timer stood in for it.");
}

/* Whether the counter is only shown on request, and `event` was not asked for. */
static bool is_left_out(const Profile *profile, const CounterInfo *counter, const char *event)
{
	return counter->flags & COUNTS_ON_REQUEST &&
	       (!event || profile_find_event(profile, event) == NO_INDEX);
}

static void add_other_events(Profile *profile, const Header *header)
{
	g_autoptr(GString) names = g_string_new(NULL);
	for (size_t i = 0; i < header->counter_count; i++) {
		const char *name = counter_event_name(&header->counters[i]);
		if (name && is_left_out(profile, &header->counters[i], name))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
	}
	keep_text(profile, &profile->origin.other_events, names->len ? names->str : NULL);
}

static void add_losses(Profile *profile, const Header *header, const Tables *tables)
{
	for (size_t i = 0; i < tables->loss_count; i++) {
		const Loss *loss = &tables->losses[i];
		const CounterInfo *counter = loss->counter < header->counter_count
						     ? &header->counters[loss->counter]
						     : NULL;
		if (counter && is_left_out(profile, counter, counter->name))
			continue;
		if (loss->reason < LOSS_REASON_COUNT)
			profile->losses[loss->reason] += loss->count;
		if (loss_reason_counts_samples(loss->reason))
			profile->coverage.lost += loss->count;
	}
}

uint32_t runs_number(Runs *runs, const Header *header)
{
	return intern_table_add(&runs->runs, header->uuid);
}

void runs_add_file(Runs *runs, const Header *header, const RunFacts *facts)
{
	const Tables *tables = &facts->tables;
	Profile *profile = runs->profile;
	add_origin(profile, header, tables);
	add_counters(profile, header);
	add_other_events(profile, header);
	add_losses(profile, header, tables);
	for (size_t i = 0; i < tables->note_count; i++)
		profile_add_remark(profile, "%s", tables->notes[i]);
	for (size_t i = 0; i < tables->gap_count; i++)
		profile_add_gap_cause(profile, &tables->gaps[i]);
	g_array_append_vals(runs->intervals, tables->intervals, tables->interval_count);

	uint32_t index = runs_number(runs, header);
	Run *run = intern_table_item(&runs->runs, index);
	run->sampled_time += facts->sampled_time;
	const char *scope = tables_fact(tables, FACT_SCOPE);
	if (!runs->whole_runs)
		return;
	/* Each file has the counts so far, and files are added in any order. */
	uint64_t stacks = tables_number(tables, FACT_RUNTIME_STACKS, 0);
	if (stacks > run->runtime_stacks) {
		run->runtime_stacks = stacks;
		run->runtime_missed = tables_number(tables, FACT_RUNTIME_MISSED, 0);
	}
	if (!g_strcmp0(scope, "command") || !g_strcmp0(scope, "pids")) {
		run->wall_time = tables_number(tables, FACT_WALL_TIME, (int64_t)run->wall_time);
		run->user_time = tables_number(tables, FACT_USER_TIME, (int64_t)run->user_time);
		run->system_time =
			tables_number(tables, FACT_SYSTEM_TIME, (int64_t)run->system_time);
	}
}

static int compare_starts(const void *left, const void *right)
{
	const TimeRange *a = left, *b = right;
	return (a->start > b->start) - (a->start < b->start);
}

static void add_gap(Profile *profile, int64_t start, int64_t end)
{
	if (end > start && (uint64_t)end - start > MAX(SHORTEST_GAP, profile->origin.resolution))
		g_array_append_val(profile->gaps, ((TimeRange){ start, end }));
}

static void find_gaps(Runs *runs)
{
	Profile *profile = runs->profile;
	/* Imported samples come without intervals. */
	if (!runs->intervals->len && g_strcmp0(profile->origin.collector, "daemon") != 0)
		return;
	g_array_sort(runs->intervals, compare_starts);
	int64_t reached = profile->start;
	for (size_t i = 0; i < runs->intervals->len; i++) {
		TimeRange interval = g_array_index(runs->intervals, TimeRange, i);
		add_gap(profile, reached, MIN(interval.start, profile->end));
		reached = MAX(reached, interval.end);
	}
	add_gap(profile, reached, profile->end);
}

void runs_finish(Runs *runs)
{
	Profile *profile = runs->profile;
	Coverage *coverage = &profile->coverage;
	profile->run_count = runs->runs.count;
	for (uint32_t i = 0; i < runs->runs.count; i++) {
		const Run *run = intern_table_item(&runs->runs, i);
		coverage->runtime_stacks += run->runtime_stacks;
		coverage->runtime_missed += run->runtime_missed;
		if (!run->wall_time)
			continue;
		coverage->wall_time += run->wall_time;
		coverage->user_time += run->user_time;
		coverage->system_time += run->system_time;
		coverage->sampled_time += run->sampled_time;
	}
	coverage->throttled = profile->losses[LOSS_THROTTLE];
	coverage->frame_pointers = g_strcmp0(profile->origin.unwinder, "fp") == 0;
	coverage->stack_copies = g_strcmp0(profile->origin.unwinder, "copy") == 0;
	find_gaps(runs);
}
