#include "tools/profile/coverage_notes.h"

#include "libsample/store/memory_events.h"
#include "tools/cli/amount.h"
#include "tools/profile/counters.h"
#include "tools/profile/cut_note.h"

#include <math.h>

/* Below this much time, in ns, starting the program explains any difference. */
#define NOTABLE_TIME 20e6
#define NOTABLE_WALL_TIME 100e6
#define NOTABLE_SHARE 0.1
/* Wall time beyond this many times the CPU time is "mostly waiting". */
#define WAITING_FACTOR 3
/* How much a note weighs where no share of the profile says so. */
#define KERNEL_WEIGHT 10.0
#define THROTTLE_WEIGHT 30.0
/* A note that the collector stored weighs more, since it names the cause. */
#define MOST_RUNTIME_WEIGHT 55.0
/* The first few samples of any process come before its runtime is recognised. */
#define NOTABLE_MISSED 20
/*
 * Waiting makes no row wrong, and a busy machine causes it. So its note ranks low, unless the
 * program waited for TELLING_WAIT_PERCENT of its time.
 */
#define WAITING_WEIGHT 2.0
#define TELLING_WAIT_PERCENT 95.0

void coverage_add_counters(Coverage *coverage, const Header *header)
{
	if (!header->counter_count)
		return;
	for (size_t i = 0; i < header->counter_count; i++)
		coverage->has_off_cpu |= counter_is_off_cpu(&header->counters[i]);
	uint32_t timer = header_timer(header);
	const CounterInfo *main = &header->counters[timer == NO_INDEX ? 0 : timer];
	coverage->of_memory = g_strcmp0(main->unit, BYTES_UNIT) == 0;
	coverage->by_period = !main->frequency;
	if ((main->flags & (COUNTS_USER | COUNTS_KERNEL)) == COUNTS_USER) {
		coverage->kernel_excluded = true;
		coverage->kernel_declined =
			main->name &&
			g_regex_match_simple("[:/]\\w*u\\w*$", main->name, G_REGEX_RAW, 0);
	}
	if (timer != NO_INDEX)
		coverage->sample_period =
			main->frequency ? NS_PER_SECOND / main->frequency : main->period;
}

static double cpu_time(const Coverage *coverage)
{
	return (double)coverage->user_time + (double)coverage->system_time;
}

static void describe_kernel(const Coverage *coverage, NoteList *notes)
{
	if (!coverage->kernel_excluded)
		return;
	const char *fix = coverage->kernel_declined ? "The event's modifier u leaves it out."
						    : "Record with sudo to see it.";
	if (coverage->system_time)
		note_list_add(notes, percent_of(coverage->system_time, cpu_time(coverage)),
			      "Kernel time was not sampled: %s, or %.0f%% of the CPU time. %s",
			      amount_time(coverage->system_time).text,
			      percent_of(coverage->system_time, cpu_time(coverage)), fix);
	else
		note_list_add(notes, KERNEL_WEIGHT, "Kernel time was not sampled. %s", fix);
}

static void describe_uncovered(const Coverage *coverage, NoteList *notes)
{
	double used = coverage->kernel_excluded ? (double)coverage->user_time : cpu_time(coverage);
	double period = coverage->sample_period;
	double missing = used - (double)coverage->sampled_time - (double)coverage->lost * period;
	/* The number of samples varies by about its square root. */
	double noise = 3 * sqrt(used * period);
	if (!period || missing < MAX(MAX(NOTABLE_TIME, noise), NOTABLE_SHARE * used))
		return;
	/* Where the recorder knew why, it has stored a note of its own. */
	note_list_add(notes, percent_of(missing, used),
		      "The samples cover %.0f%% of the %s of %s time used.",
		      percent_of(coverage->sampled_time, used), amount_time(used).text,
		      coverage->kernel_excluded ? "user" : "CPU");
}

/* A runtime's reader runs just after each sample, so a timer on the whole CPU never meets it. */
static void describe_overcount(const Coverage *coverage, NoteList *notes)
{
	double extra = (double)coverage->sampled_time - cpu_time(coverage);
	if (coverage->stack_copies && coverage->runtime_stacks && !coverage->kernel_excluded &&
	    cpu_time(coverage) && extra >= MAX(NOTABLE_TIME, NOTABLE_SHARE * cpu_time(coverage)))
		note_list_add(
			notes, percent_of(extra, coverage->sampled_time),
			"The samples add up to %.0f%% more than the CPU time used. With stack copies, the time that it takes to read a runtime's frames counts for the program; --per-thread avoids that.",
			percent_of(extra, cpu_time(coverage)));
}

static void describe_waiting(const Coverage *coverage, NoteList *notes)
{
	double used = MAX(cpu_time(coverage), coverage->sampled_time);
	if (coverage->has_off_cpu || coverage->of_memory ||
	    coverage->wall_time < NOTABLE_WALL_TIME || coverage->wall_time < WAITING_FACTOR * used)
		return;
	double percent = 100 - percent_of(used, coverage->wall_time);
	note_list_add(
		notes, percent < TELLING_WAIT_PERCENT ? WAITING_WEIGHT : percent,
		"The program was mostly waiting (blocked, or for a CPU): %s of CPU time in %s. Record with --off-cpu to see what for.",
		amount_time(used).text, amount_time(coverage->wall_time).text);
}

/* A sentence on the cause of more than half of the losses, or "" if there is no such cause. */
static const char *explain_losses(const Coverage *coverage)
{
	const uint64_t *losses = coverage->losses, half = coverage->lost / 2;
	if (losses[LOSS_RING] > half && coverage->of_waits)
		return " The kernel's buffer was full.";
	if (losses[LOSS_RING] > half)
		return coverage->by_period
			       ? " The kernel's buffer was full: a higher -c loses fewer."
			       : " The kernel's buffer was full: a lower -F loses fewer.";
	if (losses[LOSS_QUEUE] > half)
		return " Writing could not keep up with sampling.";
	if (losses[LOSS_DISK] > half)
		return " They could not be written to the session.";
	if (losses[LOSS_SKIPPED] > half)
		return " The kernel drops those that interrupt other BPF work: --unwinder=copy "
		       "--per-thread keeps them.";
	return "";
}

static void describe_losses(const Coverage *coverage, NoteList *notes)
{
	double percent =
		percent_of(coverage->lost, (double)coverage->lost + (double)coverage->samples +
						   (double)coverage->unselected);
	if (coverage->lost)
		note_list_add(notes, percent, "%s %s lost (%.1f%%).%s",
			      amount_count(coverage->lost).text,
			      coverage->lost == 1 ? "sample was" : "samples were", percent,
			      explain_losses(coverage));
	if (coverage->throttled)
		note_list_add(notes, THROTTLE_WEIGHT,
			      "The kernel throttled sampling %s %s, so the totals are too low. %s.",
			      amount_count(coverage->throttled).text,
			      coverage->throttled == 1 ? "time" : "times",
			      coverage->by_period ? "Raise -c" : "Lower -F");
}

static void describe_missed_runtime(const Coverage *coverage, NoteList *notes)
{
	double percent = percent_of(coverage->runtime_missed, coverage->runtime_stacks);
	if (coverage->runtime_missed < NOTABLE_MISSED || percent < 100 * NOTABLE_SHARE)
		return;
	note_list_add(
		notes, MIN(percent, MOST_RUNTIME_WEIGHT),
		"%.0f%% of the stacks of Python, Java, Node or PHP have only native frames, so those languages' functions count too little.%s",
		percent,
		coverage_is_unprivileged(coverage)
			? " Record with sudo, which lets the kernel read them."
			: "");
}

void coverage_add_notes(const Coverage *coverage, NoteList *notes)
{
	describe_kernel(coverage, notes);
	describe_uncovered(coverage, notes);
	describe_overcount(coverage, notes);
	describe_waiting(coverage, notes);
	describe_losses(coverage, notes);
	describe_missed_runtime(coverage, notes);
	cut_notes_add(notes, coverage);
}

void coverage_describe(const Coverage *coverage, GPtrArray *sentences)
{
	NoteList *notes = note_list_new();
	coverage_add_notes(coverage, notes);
	note_list_finish(notes, sentences);
}
