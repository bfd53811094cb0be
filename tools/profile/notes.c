#include "tools/profile/notes.h"

#include "libsample/store/memory_events.h"
#include "libsample/units/times.h"
#include "tools/cli/amount.h"
#include "tools/debuginfo/hints.h"
#include "tools/profile/coverage_notes.h"
#include "tools/profile/symbols.h"
#include "tools/profile/unnamed_notes.h"
#include "tools/profile/waiting.h"

/* An interpreter's function gets a hint from this percentage of the first event on. */
#define NOTABLE_FUNCTION 3.0

/* How much a note weighs where no share of the profile says so. */
#define DAMAGE_WEIGHT 100.0
#define REMARK_WEIGHT 60.0
#define GAP_WEIGHT 50.0
#define DEBUG_INFO_WEIGHT 20.0
#define SIDE_BAND_WEIGHT 4.0

double profile_gap_time(const Profile *profile)
{
	if (g_strcmp0(profile->origin.collector, "record") == 0)
		return 0;
	double length = 0;
	for (size_t i = 0; i < profile->gaps->len; i++) {
		TimeRange gap = g_array_index(profile->gaps, TimeRange, i);
		length += (double)gap.end - (double)gap.start;
	}
	return length;
}

static char *gaps_text(TimeRange first, size_t count)
{
	g_autofree char *start = time_format(first.start);
	g_autofree char *end = time_format(first.end);
	return count == 1 ? g_strdup_printf("a gap: %s to %s", start, end)
			  : g_strdup_printf("%zu gaps, the first %s to %s", count, start, end);
}

char *gap_cause_text(const Gap *gap)
{
	switch (gap->reason) {
	case GAP_DIRECTORY_GONE:
		return g_strdup("the session's directory was removed or replaced");
	case GAP_SOCKET_GONE:
		return g_strdup("the daemon's socket was removed");
	case GAP_CGROUP_GONE:
		return g_strdup_printf("the cgroup %s did not exist",
				       gap->subject ?: "to be sampled");
	default:
		return NULL;
	}
}

static void describe_gap_causes(const Profile *profile, NoteList *notes)
{
	const Gap *gaps = (const Gap *)profile->gap_causes->data;
	size_t gap_count = profile->gap_causes->len;
	g_autofree bool *told = g_new0(bool, gap_count);
	for (size_t first = 0; first < gap_count; first++) {
		if (told[first])
			continue;
		size_t count = 0;
		double length = 0;
		for (size_t i = first; i < gap_count; i++) {
			if (gaps[i].reason != gaps[first].reason ||
			    gaps[i].subject != gaps[first].subject)
				continue;
			told[i] = true;
			count++;
			length += (double)gaps[i].range.end - (double)gaps[i].range.start;
		}
		g_autofree char *cause = gap_cause_text(&gaps[first]);
		g_autofree char *when = gaps_text(gaps[first].range, count);
		note_list_add(notes, GAP_WEIGHT, "For %s, %s (%s).", amount_time(length).text,
			      cause ?: "samples were missed", when);
	}
}

/* Whether causes are known for at least half of `gap`. */
static bool is_explained(const Profile *profile, TimeRange gap)
{
	double covered = 0;
	for (size_t i = 0; i < profile->gap_causes->len; i++) {
		TimeRange cause = g_array_index(profile->gap_causes, Gap, i).range;
		covered += MAX(0, (double)MIN(gap.end, cause.end) -
					  (double)MAX(gap.start, cause.start));
	}
	return 2 * covered >= (double)gap.end - (double)gap.start;
}

static void describe_gaps(const Profile *profile, NoteList *notes)
{
	double length = profile_gap_time(profile);
	bool has_unexplained = false;
	for (size_t i = 0; length && !has_unexplained && i < profile->gaps->len; i++)
		has_unexplained =
			!is_explained(profile, g_array_index(profile->gaps, TimeRange, i));
	if (!has_unexplained)
		return;
	g_autofree char *when =
		gaps_text(g_array_index(profile->gaps, TimeRange, 0), profile->gaps->len);
	note_list_add(notes, GAP_WEIGHT, "Nothing was sampling for %s of this range (%s).",
		      amount_time(length).text, when);
}

static void describe_damage(const Profile *profile, NoteList *notes)
{
	unsigned count = profile->damage->len;
	if (count)
		note_list_add(notes, DAMAGE_WEIGHT,
			      "%u %s not be read whole, so samples are missing.", count,
			      count == 1 ? "damaged file could" : "damaged files could");
	if (profile->losses[LOSS_SIDE_BAND])
		note_list_add(
			notes, SIDE_BAND_WEIGHT,
			"%s records of mappings and processes were lost, so some code may lack names.",
			amount_count(profile->losses[LOSS_SIDE_BAND]).text);
}

static void describe_peaks(const Profile *profile, NoteList *notes)
{
	if (profile->run_count > 1 && profile->event_count &&
	    g_str_equal(profile->events[0].name, PEAK_EVENT))
		note_list_add(notes, REMARK_WEIGHT,
			      "Each of the %u runs adds its own peak, of %s on average.",
			      profile->run_count,
			      amount_of((double)profile->events[0].total.value / profile->run_count,
					profile->events[0].unit)
				      .text);
}

static void describe_unused_rule(const Profile *profile, const char *flag, char *const *patterns,
				 FrameMarks mark, NoteList *notes)
{
	bool has_stacks =
		profile->coverage.samples && !(profile->detail.flags & DETAIL_WITHOUT_CODE);
	if (patterns && has_stacks && !(profile->marks_given & mark))
		note_list_add(
			notes, REMARK_WEIGHT,
			"%s changed none of these stacks. To match part of a name, put * around it.",
			flag);
}

/* The value of event 0 that each function has of its own. */
static uint64_t *function_values(const Profile *profile)
{
	uint64_t *values = g_new0(uint64_t, profile->function_count);
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		if (row->event == 0)
			values[profile->frames[profile_row_frame(profile, row)].function] +=
				row->weight.value;
	}
	return values;
}

static void describe_interpreter(const Profile *profile, const uint64_t *values, NoteList *notes)
{
	if (profile->has_generated_names)
		return;
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const char *name = profile->functions[i].range.name;
		double percent = percent_of(values[i], profile->events[0].total.value);
		g_autofree char *hint =
			percent >= NOTABLE_FUNCTION ? hint_for_interpreter(name) : NULL;
		if (hint) {
			note_list_add(notes, percent, "%s", hint);
			return;
		}
	}
}

static Coverage coverage_of(const Profile *profile)
{
	Coverage coverage = profile->coverage;
	memcpy(coverage.cuts, profile->cuts, sizeof coverage.cuts);
	memcpy(coverage.losses, profile->losses, sizeof coverage.losses);
	coverage.imported = g_strcmp0(profile->origin.collector, "perf.data") == 0;
	coverage.of_waits = profile->event_count == 1 && profile_off_cpu_event(profile) == 0;
	return coverage;
}

/*
 * Looks for debug files now. Notes are printed before any source line is looked up, and must
 * already say what could not be found.
 */
static void seek_debug_files(Profile *profile)
{
	for (uint32_t i = 0; i < profile->image_count; i++) {
		DebugImage *image = profile_debug_image(profile, i);
		if (image && profile->images[i].info.kind == IMAGE_USER)
			debug_image_has_lines(image);
	}
}

GPtrArray *profile_notes(Profile *profile)
{
	NoteList *notes = note_list_new();
	describe_gap_causes(profile, notes);
	describe_gaps(profile, notes);
	describe_damage(profile, notes);
	describe_peaks(profile, notes);
	const StackRules *rules = &profile->detail.rules;
	describe_unused_rule(profile, "--hide", rules->hide, FRAME_HIDDEN, notes);
	describe_unused_rule(profile, "--fold", rules->fold, FRAME_FOLDED, notes);
	Coverage coverage = coverage_of(profile);
	coverage_add_notes(&coverage, notes);
	if (profile->nearest)
		note_list_add(notes, REMARK_WEIGHT, "%s", profile->nearest);
	for (size_t i = 0; i < profile->remarks->len; i++)
		note_list_add(notes, REMARK_WEIGHT, "%s", (const char *)profile->remarks->pdata[i]);
	/* The rows of a level in each bucket add up to no total that a share could be taken of. */
	if (profile->event_count &&
	    !(profile->events[0].is_level && profile->detail.flags & DETAIL_EACH_LEVEL)) {
		g_autofree uint64_t *values = function_values(profile);
		unnamed_notes_add(notes, profile, &coverage, values);
		describe_interpreter(profile, values, notes);
	}
	DebugInfo *debug = profile_debug_info(profile);
	if (debug && profile->detail.flags & DETAIL_ADDRESSES)
		seek_debug_files(profile);
	for (const char *const *note = debug ? debug_info_notes(debug) : NULL; note && *note;
	     note++)
		note_list_add(notes, DEBUG_INFO_WEIGHT, "%s", *note);
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	note_list_finish(notes, sentences);
	return sentences;
}

char *profile_precision_text(const Profile *profile)
{
	Precision precision = profile->precision;
	g_autofree char *until =
		precision.thinned_until ? time_format(precision.thinned_until) : NULL;
	if (!precision.estimated)
		return until ? g_strdup_printf("Thinned before %s, but these sums are exact.",
					       until)
			     : NULL;
	g_autofree char *margin =
		g_strdup_printf("shares have a margin of %.2g points, at 95%%", precision.margin);
	return until ? g_strdup_printf("Estimated, and thinned before %s: %s.", until, margin)
		     : g_strdup_printf("Estimated: %s. --exact counts every sample.", margin);
}
