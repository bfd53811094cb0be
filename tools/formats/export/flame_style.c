#include "tools/formats/export/flame_style.h"

#include "libsample/store/header.h"
#include "libsample/units/times.h"
#include "tools/cli/amount.h"
#include "tools/profile/waiting.h"

#include <math.h>

typedef struct {
	double first_hue, last_hue; /* in degrees */
	double saturation;
} Palette;

static const Palette palettes[] = {
	[FLAME_PROCESS] = { 215, 215, 0.16 },  [FLAME_MARKER] = { 0, 0, 0 },
	[FLAME_USER] = { 12, 46, 0.86 },       [FLAME_KERNEL] = { 196, 222, 0.66 },
	[FLAME_GENERATED] = { 92, 140, 0.48 },
};

/* A hash from 0 to 1, which is far apart even for texts that differ only in their last letter. */
static double scatter(const char *text)
{
	return (uint32_t)(g_str_hash(text) * 2654435761u) / (double)UINT32_MAX;
}

/* Converts HSL to one channel of RGB. `phase` is 0 for red, 8 for green and 4 for blue. */
static uint8_t channel(int phase, double hue, double saturation, double lightness)
{
	double k = fmod(phase + hue / 30, 12);
	double reach = saturation * fmin(lightness, 1 - lightness);
	return lround(255 * (lightness - reach * CLAMP(fmin(k - 3, 9 - k), -1, 1)));
}

Colour flame_colour(const FlameLabel *label)
{
	const Palette *palette = &palettes[label->kind];
	double shade = scatter(label->name);
	double place = 0.7 * scatter(label->image) + 0.3 * fmod(shade * 97, 1);
	double hue = palette->first_hue + place * (palette->last_hue - palette->first_hue);
	double lightness = (label->inlined ? 0.79 : 0.65) + shade * (label->inlined ? 0.05 : 0.1);
	Colour colour;
	g_snprintf(colour.text, sizeof colour.text, "#%02x%02x%02x",
		   channel(0, hue, palette->saturation, lightness),
		   channel(8, hue, palette->saturation, lightness),
		   channel(4, hue, palette->saturation, lightness));
	return colour;
}

const char *flame_title(const Profile *profile)
{
	const ProfileOrigin *origin = &profile->origin;
	if (origin->command)
		return origin->command;
	return origin->source ? origin->source : "profile";
}

GPtrArray *flame_facts(const Profile *profile, double margin)
{
	GPtrArray *facts = g_ptr_array_new_with_free_func(g_free);
	if (profile->origin.selection)
		g_ptr_array_add(facts, g_strdup(profile->origin.selection));
	if (profile->origin.host)
		g_ptr_array_add(facts, g_strdup(profile->origin.host));
	g_autoptr(GDateTime) start =
		g_date_time_new_from_unix_local(profile->start / NS_PER_SECOND);
	if (profile->start && start) {
		g_autofree char *text = g_date_time_format(start, "%F %T %Z");
		g_ptr_array_add(facts,
				g_strdup_printf("%s from %s",
						amount_time(profile->end - profile->start).text,
						text));
	}
	if (profile->run_count > 1)
		g_ptr_array_add(facts, g_strdup_printf("%u runs", profile->run_count));
	Precision precision = profile->precision;
	if (precision.estimated || margin)
		g_ptr_array_add(facts, g_strdup_printf("estimated, ±%.2g points",
						       hypot(precision.margin, margin)));
	g_autofree char *until =
		precision.thinned_until ? time_format(precision.thinned_until) : NULL;
	if (until)
		g_ptr_array_add(facts, g_strconcat("thinned before ", until, NULL));
	if (profile->event_count && profile->events[0].unfocused.value) {
		double selected = (double)profile->events[0].total.value;
		double all = selected + (double)profile->events[0].unfocused.value;
		g_ptr_array_add(facts,
				g_strdup_printf("%.1f%% of all %s", percent_of(selected, all),
						profile->events[0].name));
	}
	uint32_t waits = profile_off_cpu_event(profile);
	if (waits != NO_INDEX && profile->events[waits].idle.value)
		g_ptr_array_add(
			facts,
			g_strdup_printf(
				"without %s of idle waits",
				amount_time((double)profile->events[waits].idle.value).text));
	return facts;
}
