#include "tools/oprofile/old_text.h"

#include "tools/cli/printable.h"
#include "tools/profile/builder.h"

#include <inttypes.h>

Amount old_percent(uint64_t part, uint64_t whole)
{
	double percent = percent_of(part, whole);
	Amount amount;
	if (percent == 0)
		strcpy(amount.text, "      0");
	else if (percent < 0.001)
		snprintf(amount.text, sizeof amount.text, "%7.1e", percent);
	else
		snprintf(amount.text, sizeof amount.text, "%7.4f", percent);
	amount.text[7] = '\0';
	return amount;
}

size_t put_printable(const char *text, FILE *out)
{
	g_autofree char *printable = text_as_printable(text);
	fputs(printable, out);
	return strlen(printable);
}

uint64_t old_event_count(const ProfileEvent *event)
{
	return event->period || !event->total.samples ? event->period
						      : event->total.value / event->total.samples;
}

void old_heading(const Profile *profile, const char *prefix, FILE *out)
{
	fprintf(out, "%sCPU: ", prefix);
	put_printable(profile->origin.cpu_model ? profile->origin.cpu_model : "unknown", out);
	fprintf(out, ", speed %u MHz (estimated)\n", profile->origin.cpu_mhz);
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const ProfileEvent *event = &profile->events[i];
		fprintf(out, "%sCounted ", prefix);
		put_printable(event->name, out);
		fprintf(out,
			" events (%s) with a unit mask of 0x%02" PRIx64 " (%s) count %" PRIu64 "\n",
			g_str_equal(event->unit, "ns") ? "Nanoseconds" : "Occurrences",
			event->unit_mask, event->unit_mask ? "As given" : "No unit mask",
			old_event_count(event));
	}
}

/* Anonymous memory belongs to one process, so any sample or call in it gives the pid. */
static uint32_t owner_of(const Profile *profile, uint32_t image)
{
	uint32_t thread = NO_INDEX;
	for (uint32_t i = 0; i < profile->row_count && thread == NO_INDEX; i++)
		if (profile_frame_function(profile, profile->nodes[profile->rows[i].stack].frame)
			    ->image == image)
			thread = profile->rows[i].thread;
	for (uint32_t i = 0; i < profile->arc_count && thread == NO_INDEX; i++)
		if (profile_frame_function(profile, profile->arcs[i].callee)->image == image)
			thread = profile->arcs[i].thread;
	return thread == NO_INDEX ? UNKNOWN_ID
				  : profile->processes[profile->threads[thread].process].pid;
}

const char *old_image_path(Profile *profile, uint32_t image)
{
	const ImageInfo *info = &profile->images[image].info;
	if (info->kind == IMAGE_KERNEL)
		return profile_intern(profile, "/proc/kallsyms");
	if (info->kind != IMAGE_ANONYMOUS || info->end == 0)
		return info->path;
	g_autofree char *path =
		g_strdup_printf("%s (tgid:%d range:0x%" PRIx64 "-0x%" PRIx64 ")",
				g_str_equal(info->path, "[anon]") ? "anon" : info->path,
				(int)owner_of(profile, image), info->start, info->end - 1);
	return profile_intern(profile, path);
}

const char *old_file_name(const char *path, bool whole)
{
	return whole ? path : basename(path);
}
