#include "tools/views/diff/caveats.h"

#include "tools/cli/amount.h"
#include "tools/profile/note_list.h"
#include "tools/profile/notes.h"

#include <math.h>

/* With fewer observations than this on a side, the test has little power. */
#define ENOUGH_OBSERVATIONS 4
#define NOTABLE_SCALING 0.01

static void describe_noise(const Comparison *comparison, GPtrArray *notes)
{
	const Change *total = &comparison->total;
	bool by_time = comparison->before.by_time;
	bool by_host = g_strcmp0(comparison->before.profile->origin.collector, "fleet") == 0;
	const char *fix = by_time   ? "Compare longer ranges."
			  : by_host ? "Each host is a run, so compare more hosts."
				    : "Record each side with --repeat 5 or more.";
	if (!comparison->repeated)
		add_note(
			notes,
			"A single %s on each side cannot tell change from noise: runs of one program differ by "
			"far more than sampling error. %s",
			by_time ? "slice of time" : "run", fix);
	else if (MIN(total->before.logarithms.count, total->after.logarithms.count) <
		 ENOUGH_OBSERVATIONS)
		add_note(notes, "With so few %s, only large changes can be told from noise. %s",
			 by_time ? "slices of time" : "runs", fix);

	const Observations *after = &comparison->after;
	if (by_time && !after->as_shares && fabs(after->unit / after->size - 1) > NOTABLE_SCALING)
		add_note(
			notes,
			"The baseline covers %s and the new profile %s, so its figures are scaled by %.3g.",
			amount_time(after->unit).text, amount_time(after->size).text,
			after->unit / after->size);
}

static void describe_drift(const Comparison *comparison, GPtrArray *notes)
{
	const Profile *before = comparison->before.profile;
	if (comparison->interleaved || comparison->before.by_time || comparison->by.shares ||
	    g_strcmp0(before->origin.collector, "fleet") == 0 ||
	    !g_str_equal(comparison_unit(comparison), "ns"))
		return;
	add_note(
		notes,
		"The runs were not interleaved, so drift in the machine's speed may explain the change. "
		"tally compare 'OLD' 'NEW' rules that out, and --shares leaves the speed aside.");
}

static void add_difference(GString *list, const char *what, const char *before, const char *after)
{
	if (before && after && !g_str_equal(before, after))
		g_string_append_printf(list, "%s%s (%s, then %s)", list->len ? "; " : "", what,
				       before, after);
}

static char *rate_text(const Observations *observations)
{
	const ProfileEvent *event = &observations->profile->events[observations->event];
	if (event->frequency)
		return g_strdup_printf("%s Hz", amount_count(event->frequency).text);
	return event->period
		       ? g_strdup_printf("every %s", amount_of(event->period, event->unit).text)
		       : NULL;
}

static const char *kernel_text(const Profile *profile)
{
	return profile->coverage.kernel_excluded ? "left out" : "sampled";
}

static void describe_differences(const Comparison *comparison, GPtrArray *notes)
{
	const Profile *before = comparison->before.profile, *after = comparison->after.profile;
	const ProfileOrigin *old = &before->origin, *new = &after->origin;
	g_autofree char *old_rate = rate_text(&comparison->before);
	g_autofree char *new_rate = rate_text(&comparison->after);
	g_autoptr(GString) list = g_string_new(NULL);
	add_difference(list, "rate", old_rate, new_rate);
	add_difference(list, "kernel time", kernel_text(before), kernel_text(after));
	add_difference(list, "scope", old->scope, new->scope);
	add_difference(list, "source", old->collector, new->collector);
	add_difference(list, "unwinder", old->unwinder, new->unwinder);
	add_difference(list, "host", old->host, new->host);
	add_difference(list, "CPU", old->cpu_model, new->cpu_model);
	add_difference(list, "kernel", old->kernel_release, new->kernel_release);
	if (list->len)
		add_note(notes, "The two sides were recorded differently: %s.", list->str);
}

static void describe_statuses(const Comparison *comparison, GPtrArray *notes)
{
	const char *before = comparison->before.profile->origin.exit_status;
	const char *after = comparison->after.profile->origin.exit_status;
	if (before && after && !g_str_equal(before, after))
		add_note(
			notes,
			"The command's exit status was %s before and %s after, so it may not have done the same work.",
			before, after);
}

static void describe_precision(const char *side, const Profile *profile, GPtrArray *notes)
{
	g_autofree char *precision = profile_precision_text(profile);
	if (precision)
		add_note(notes, "%s: %s", side, precision);
}

void comparison_describe_sides(const Comparison *comparison, GPtrArray *notes)
{
	g_autoptr(GPtrArray) before = profile_notes(comparison->before.profile);
	g_autoptr(GPtrArray) after = profile_notes(comparison->after.profile);
	for (size_t i = 0; i < before->len; i++) {
		unsigned same;
		bool on_both = g_ptr_array_find_with_equal_func(after, before->pdata[i],
								g_str_equal, &same);
		add_note(notes, "%s%s", on_both ? "" : "Before: ", (const char *)before->pdata[i]);
		if (on_both)
			g_ptr_array_remove_index(after, same);
	}
	for (size_t i = 0; i < after->len; i++)
		add_note(notes, "After: %s", (const char *)after->pdata[i]);
}

/*
 * Whether both sides are a level, such as live bytes, in one session. No repeat could confirm it.
 */
static bool is_of_two_moments(const Comparison *comparison)
{
	return comparison_event(comparison)->is_level &&
	       g_strcmp0(comparison->before.profile->origin.source,
			 comparison->after.profile->origin.source) == 0;
}

GPtrArray *comparison_caveats(const Comparison *comparison)
{
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
	describe_statuses(comparison, notes);
	describe_precision("Before", comparison->before.profile, notes);
	describe_precision("After", comparison->after.profile, notes);
	/*
	 * Text shows only the first notes, so the order matters. With single runs, noise comes
	 * before drift: they prove nothing, with drift or without.
	 */
	if (comparison->repeated)
		describe_drift(comparison, notes);
	if (!is_of_two_moments(comparison))
		describe_noise(comparison, notes);
	describe_differences(comparison, notes);
	if (!comparison->repeated)
		describe_drift(comparison, notes);
	if (comparison->before.profile->event_count > 1)
		add_note(notes, "This compares %s. --event takes another.",
			 comparison_event(comparison)->name);
	comparison_describe_sides(comparison, notes);
	return notes;
}
