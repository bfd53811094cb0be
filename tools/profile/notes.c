#include "tools/profile/notes.h"
#include "libsample/units/times.h"
#include "tools/cli/amount.h"
#include "tools/debuginfo/hints.h"
#include "tools/profile/symbols.h"
#include "tools/profile/waiting.h"

/* Percentages of the first event. */
#define NOTABLE_UNNAMED 5.0
#define NOTABLE_FUNCTION 3.0

enum {
	MOST_GAPS_LISTED = 3,
	MOST_IMAGES_LISTED = 3,
};

static void describe_gaps(const Profile *profile, GPtrArray *notes)
{
	/* Nobody expects the time between two recordings to be sampled. */
	if (!profile->gaps->len || g_strcmp0(profile->origin.collector, "record") == 0)
		return;
	double length = 0;
	g_autoptr(GString) list = g_string_new(NULL);
	for (size_t i = 0; i < profile->gaps->len; i++) {
		TimeRange gap = g_array_index(profile->gaps, TimeRange, i);
		length += (double)gap.end - (double)gap.start;
		if (i >= MOST_GAPS_LISTED)
			continue;
		g_autofree char *start = time_format(gap.start);
		g_autofree char *end = time_format(gap.end);
		g_string_append_printf(list, "%s%s to %s", i ? ", " : "", start, end);
	}
	if (profile->gaps->len > MOST_GAPS_LISTED)
		g_string_append_printf(list, " and %u more", profile->gaps->len - MOST_GAPS_LISTED);
	add_note(notes, "Nothing was sampling for %s of this range (%s: %s).",
		 amount_time(length).text, profile->gaps->len == 1 ? "a gap" : "gaps", list->str);
}

static void describe_damage(const Profile *profile, GPtrArray *notes)
{
	unsigned count = profile->damage->len;
	if (count)
		add_note(notes, "%u %s not be read whole, so samples are missing.", count,
			 count == 1 ? "damaged file could" : "damaged files could");
	if (profile->losses[LOSS_SIDE_BAND])
		add_note(
			notes,
			"%s records of mappings and processes were lost, so some code may lack names.",
			amount_count(profile->losses[LOSS_SIDE_BAND]).text);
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

typedef struct {
	uint32_t image;
	double percent;
} Unnamed;

static int compare_unnamed(const void *left, const void *right)
{
	const Unnamed *a = *(Unnamed *const *)left, *b = *(Unnamed *const *)right;
	return (a->percent < b->percent) - (a->percent > b->percent);
}

static void describe_unnamed(const Profile *profile, const uint64_t *values, GPtrArray *notes)
{
	/* Generated code has an image for each process, all with one path. */
	g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func(g_free);
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const ProfileFunction *function = &profile->functions[i];
		if (function->range.name || !values[i])
			continue;
		const char *path = profile->images[function->image].info.path;
		Unnamed *unnamed = g_hash_table_lookup(by_path, path);
		if (!unnamed) {
			unnamed = g_memdup2(&(Unnamed){ function->image, 0 }, sizeof(Unnamed));
			g_hash_table_insert(by_path, (char *)path, unnamed);
			g_ptr_array_add(images, unnamed);
		}
		unnamed->percent += percent_of(values[i], profile->events[0].total.value);
	}
	g_ptr_array_sort(images, compare_unnamed);
	for (size_t i = 0; i < MIN(images->len, MOST_IMAGES_LISTED); i++) {
		const Unnamed *unnamed = images->pdata[i];
		if (unnamed->percent < NOTABLE_UNNAMED)
			continue;
		const ProfileImage *image = &profile->images[unnamed->image];
		g_autofree char *hint = hint_for_unnamed(&image->info, image->executable);
		add_note(notes, "%.0f%% of the profile is unnamed code in %s.%s%s",
			 unnamed->percent, image->name, hint ? " " : "", hint ? hint : "");
	}
}

static void describe_interpreter(const Profile *profile, const uint64_t *values, GPtrArray *notes)
{
	if (profile->has_generated_names)
		return;
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const char *name = profile->functions[i].range.name;
		if (!name ||
		    percent_of(values[i], profile->events[0].total.value) < NOTABLE_FUNCTION)
			continue;
		char *hint = hint_for_interpreter(name);
		if (hint) {
			g_ptr_array_add(notes, hint);
			return;
		}
	}
}

GPtrArray *profile_notes(Profile *profile)
{
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
	describe_gaps(profile, notes);
	describe_damage(profile, notes);
	coverage_describe(&profile->coverage, notes);
	for (size_t i = 0; i < profile->remarks->len; i++)
		g_ptr_array_add(notes, g_strdup(profile->remarks->pdata[i]));
	if (profile->event_count) {
		g_autofree uint64_t *values = function_values(profile);
		describe_unnamed(profile, values, notes);
		describe_interpreter(profile, values, notes);
	}
	DebugInfo *debug = profile_debug_info(profile);
	for (const char *const *note = debug ? debug_info_notes(debug) : NULL; note && *note;
	     note++)
		g_ptr_array_add(notes, g_strdup(*note));
	return notes;
}
