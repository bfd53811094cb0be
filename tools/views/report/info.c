#include "tools/views/report/info.h"

#include "tools/cli/amount.h"
#include "tools/profile/cut_note.h"
#include "tools/profile/notes.h"
#include "tools/views/report/heading.h"
#include "tools/views/report/image_facts.h"
#include "tools/views/report/weight_columns.h"

enum {
	LABEL_WIDTH = 11
};

Detail info_detail(bool every_image)
{
	return (Detail){ .flags = every_image ? DETAIL_ALL_FRAMES : 0 };
}

static void G_GNUC_PRINTF(3, 4)
	print_fact(Terminal *terminal, const char *label, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (*text)
		terminal_paragraph(terminal, STYLE_PLAIN, LABEL_WIDTH, "%-*s%s", LABEL_WIDTH, label,
				   text);
}

/* Adds to a list with commas, if `known`. */
static void G_GNUC_PRINTF(3, 4) add_part(GString *list, bool known, const char *format, ...)
{
	if (!known)
		return;
	va_list arguments;
	va_start(arguments, format);
	g_string_append(list, list->len ? ", " : "");
	g_string_append_vprintf(list, format, arguments);
	va_end(arguments);
}

static void print_origin(const Profile *profile, Terminal *terminal)
{
	const ProfileOrigin *origin = &profile->origin;
	g_autofree char *size = g_format_size(profile->file_bytes);
	print_fact(terminal, "Session", "%s: %s in %s file%s, format %u", origin->source, size,
		   amount_count(profile->file_count).text, profile->file_count == 1 ? "" : "s",
		   origin->format_version);

	g_autoptr(GString) what = g_string_new(origin->command);
	add_part(what, origin->scope && !origin->command, "%s%s%s", origin->scope,
		 origin->target ? " " : "", origin->target ?: "");
	add_part(what, origin->collector, "from %s", origin->collector);
	add_part(what, profile->run_count > 1, "%u runs", profile->run_count);
	print_fact(terminal, "Profile of", "%s", what->str);

	g_autoptr(GString) machine = g_string_new(origin->host);
	add_part(machine, origin->kernel_release, "Linux %s", origin->kernel_release);
	add_part(machine, origin->architecture, "%s", origin->architecture);
	add_part(machine, origin->cpu_count, "%u CPU%s", origin->cpu_count,
		 origin->cpu_count == 1 ? "" : "s");
	add_part(machine, origin->cpu_model, "%s", origin->cpu_model);
	add_part(machine, origin->cpu_mhz, "%u MHz", origin->cpu_mhz);
	print_fact(terminal, "Machine", "%s", machine->str);
}

static void print_times(const Profile *profile, Terminal *terminal)
{
	g_autofree char *range =
		profile->end ? time_range_text(profile->start, profile->end) : NULL;
	print_fact(terminal, "Time", "%s", range ? range : "not known");
	for (size_t i = 0; i < profile->gaps->len; i++) {
		TimeRange gap = g_array_index(profile->gaps, TimeRange, i);
		g_autofree char *text = time_range_text(gap.start, gap.end);
		print_fact(terminal, i ? "" : "Gaps", "%s", text);
	}
	for (size_t i = 0; i < profile->gap_causes->len; i++) {
		const Gap *gap = &g_array_index(profile->gap_causes, Gap, i);
		g_autofree char *when = time_range_text(gap->range.start, gap->range.end);
		g_autofree char *cause = gap_cause_text(gap);
		print_fact(terminal, i ? "" : "Missed", "%s%s%s", when, cause ? ": " : "",
			   cause ?: "");
	}
	g_autofree char *precision = profile_precision_text(profile);
	print_fact(terminal, "Detail", "%s", precision ?: "");
	const Coverage *coverage = &profile->coverage;
	if (coverage->wall_time)
		print_fact(terminal, "Used", "%s wall, %s user, %s system",
			   amount_time(coverage->wall_time).text,
			   amount_time(coverage->user_time).text,
			   amount_time(coverage->system_time).text);
}

static void print_samples(const Profile *profile, Terminal *terminal)
{
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const ProfileEvent *event = &profile->events[i];
		g_autofree char *total = event_total_text(event);
		g_autoptr(GString) text = g_string_new(total);
		add_part(text, event->frequency, "at %s Hz", amount_count(event->frequency).text);
		add_part(text, !event->frequency && event->period > 1, "one for every %s",
			 amount_of(event->period, event->unit).text);
		print_fact(terminal, i ? "" : "Events", "%s", text->str);
	}
	if (profile->origin.other_events)
		print_fact(terminal, "With -e", "%s", profile->origin.other_events);

	const Coverage *coverage = &profile->coverage;
	g_autoptr(GString) lost = g_string_new(NULL);
	add_part(lost, true, "%s samples", amount_count(coverage->lost).text);
	for (LossReason reason = 0; reason < LOSS_REASON_COUNT; reason++)
		add_part(lost, profile->losses[reason], "%s: %s", loss_reason_name(reason),
			 amount_count(profile->losses[reason]).text);
	print_fact(terminal, "Lost", "%s", lost->str);

	const ProfileOrigin *origin = &profile->origin;
	g_autoptr(GString) stacks = g_string_new(NULL);
	add_part(stacks, true, "%.1f%% whole, %s truncated",
		 100 - percent_of(coverage->truncated, coverage->samples),
		 amount_count(coverage->truncated).text);
	for (CutReason reason = CUT_UNKNOWN + 1; reason < CUT_REASON_COUNT; reason++)
		add_part(stacks, profile->cuts[reason], "%s: %s", cut_reason_name(reason),
			 amount_count(profile->cuts[reason]).text);
	if (g_strcmp0(origin->unwinder, "none") != 0 && coverage->samples)
		print_fact(terminal, "Stacks", "%s", stacks->str);
	if (origin->unwinder)
		print_fact(terminal, "Unwinder", "%s%s%s", origin->unwinder,
			   origin->unwinder_reason ? ": " : "", origin->unwinder_reason ?: "");
}

static void info_print(Profile *profile, bool images, FILE *out)
{
	g_autoptr(Terminal) terminal = terminal_open(out, true);
	print_origin(profile, terminal);
	print_times(profile, terminal);
	print_samples(profile, terminal);
	if (images) {
		fputc('\n', terminal->out);
		image_facts_print(profile, terminal);
	}
	g_autoptr(GPtrArray) notes = profile_notes(profile);
	if (notes->len)
		fputc('\n', terminal->out);
	notes_print(notes, terminal);
}

static void set_origin(json_object *document, const Profile *profile)
{
	const ProfileOrigin *origin = &profile->origin;
	json_set_count(document, "format_version", origin->format_version);
	json_set_text(document, "session", origin->source);
	json_set_count(document, "files", profile->file_count);
	json_set_count(document, "bytes", profile->file_bytes);
	json_set_count(document, "runs", profile->run_count);
	json_set_text(document, "source", origin->collector);
	json_set_text(document, "scope", origin->scope);
	json_set_text(document, "target", origin->target);
	json_set_text(document, "command", origin->command);
	json_set_text(document, "host", origin->host);
	json_set_text(document, "architecture", origin->architecture);
	json_set_text(document, "kernel_release", origin->kernel_release);
	json_set_text(document, "cpu_type", origin->cpu_model);
	json_set_known_count(document, "cpu_mhz", origin->cpu_mhz);
	json_set_known_count(document, "cpus", origin->cpu_count);
	json_set_text(document, "unwinder", origin->unwinder);
	json_set_text(document, "unwinder_reason", origin->unwinder_reason);
}

static void set_coverage(json_object *document, const Profile *profile)
{
	const Coverage *coverage = &profile->coverage;
	json_set_count(document, "samples", coverage->samples);
	json_set_count(document, "lost", coverage->lost);
	json_set_count(document, "truncated", coverage->truncated);
	json_object *cuts = json_object_new_object();
	for (CutReason reason = CUT_UNKNOWN; reason < CUT_REASON_COUNT; reason++)
		if (profile->cuts[reason])
			json_set_count(cuts, cut_reason_name(reason), profile->cuts[reason]);
	json_set(document, "truncated_reasons", cuts);
	json_object *losses = json_object_new_object();
	for (LossReason reason = 0; reason < LOSS_REASON_COUNT; reason++)
		json_set_count(losses, loss_reason_name(reason), profile->losses[reason]);
	json_set(document, "losses", losses);
	json_set_known_count(document, "wall_time", coverage->wall_time);
	json_set(document, "user_time",
		 coverage->wall_time ? json_object_new_uint64(coverage->user_time) : NULL);
	json_set(document, "system_time",
		 coverage->wall_time ? json_object_new_uint64(coverage->system_time) : NULL);
	json_object *damage = json_set_array(document, "damage");
	for (size_t i = 0; i < profile->damage->len; i++)
		json_object_array_add(damage, json_text(profile->damage->pdata[i]));
}

void info_write(Profile *profile, Format format, bool images, FILE *out)
{
	if (format == FORMAT_TEXT) {
		info_print(profile, images, out);
		return;
	}
	g_autoptr(json_object) document = heading_document(profile);
	set_origin(document, profile);
	set_coverage(document, profile);
	image_facts_set_field(profile, images, document);
	json_document_print(document, out);
}
