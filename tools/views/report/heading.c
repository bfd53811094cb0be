#include "tools/views/report/heading.h"

#include "libsample/units/times.h"
#include "tools/cli/amount.h"
#include "tools/profile/notes.h"
#include "tools/profile/waiting.h"
#include "tools/views/report/weight_columns.h"

char *event_total_text(const ProfileEvent *event)
{
	Weight total = event->total;
	if (!event_is_time(event) && total.value == total.samples)
		return g_strdup_printf("%s %s", amount_count(total.value).text, event->name);
	return g_strdup_printf("%s %s%s in %s %s%s", amount_of(total.value, event->unit).text,
			       event_is_time(event) ? "of " : "", event->name,
			       amount_count(total.samples).text,
			       g_str_equal(event->name, OFF_CPU_EVENT) ? "wait" : "sample",
			       total.samples == 1 ? "" : "s");
}

char *time_range_text(int64_t start, int64_t end)
{
	g_autofree char *from = time_format(start);
	g_autofree char *to = time_format(end);
	size_t date = strcspn(from, " ") + 1;
	return g_strdup_printf("%s to %s (%s)", from, strncmp(from, to, date) == 0 ? to + date : to,
			       amount_time((double)end - (double)start).text);
}

char *profile_origin_text(const Profile *profile)
{
	const ProfileOrigin *origin = &profile->origin;
	GString *text = g_string_new(origin->command ? origin->command : origin->source);
	if (profile->end) {
		g_autofree char *range = time_range_text(profile->start, profile->end);
		g_string_append_printf(text, "%s%s", text->len ? ", " : "", range);
	}
	if (profile->run_count > 1 && g_strcmp0(origin->collector, "daemon") != 0)
		g_string_append_printf(text, ", %u runs", profile->run_count);
	return g_string_free(text, FALSE);
}

void notes_print(const GPtrArray *notes, Terminal *terminal)
{
	for (size_t i = 0; i < notes->len; i++)
		terminal_paragraph(terminal, STYLE_YELLOW, strlen("Note: "), "Note: %s",
				   (const char *)notes->pdata[i]);
}

void heading_print(Profile *profile, Terminal *terminal)
{
	g_autoptr(GString) totals = g_string_new(NULL);
	for (uint32_t i = 0; i < profile->event_count; i++) {
		g_autofree char *total = event_total_text(&profile->events[i]);
		g_string_append_printf(totals, "%s%s", i ? "; " : "", total);
	}
	const Coverage *coverage = &profile->coverage;
	if (coverage->unselected && coverage->samples)
		g_string_append_printf(totals, ", selected from %s",
				       amount_count(coverage->samples + coverage->unselected).text);
	terminal_paragraph(terminal, STYLE_BOLD, 0, "%s", totals->str);
	g_autofree char *origin = profile_origin_text(profile);
	terminal_paragraph(terminal, STYLE_DIM, 0, "%s", origin);
	g_autoptr(GPtrArray) notes = profile_notes(profile);
	notes_print(notes, terminal);
	fputc('\n', terminal->out);
}

void json_set_time(json_object *object, const char *key, int64_t time)
{
	g_autofree char *text = time ? time_format_iso(time) : NULL;
	json_set_text(object, key, text);
}

void json_set_notes(json_object *object, const GPtrArray *notes)
{
	json_object *array = json_set_array(object, "notes");
	for (size_t i = 0; i < notes->len; i++)
		json_object_array_add(array, json_text(notes->pdata[i]));
}

static void set_gaps(json_object *document, const Profile *profile)
{
	json_object *gaps = json_set_array(document, "gaps");
	for (size_t i = 0; i < profile->gaps->len; i++) {
		json_object *gap = json_object_new_object();
		json_set_time(gap, "start", g_array_index(profile->gaps, TimeRange, i).start);
		json_set_time(gap, "end", g_array_index(profile->gaps, TimeRange, i).end);
		json_object_array_add(gaps, gap);
	}
}

json_object *heading_document(Profile *profile)
{
	json_object *document = json_document_new();
	json_set_time(document, "start", profile->start);
	json_set_time(document, "end", profile->end);
	set_gaps(document, profile);
	json_set(document, "estimated", json_object_new_boolean(profile->precision.estimated));
	json_set_real(document, "margin", profile->precision.margin);
	json_object *events = json_set_array(document, "events");
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const ProfileEvent *event = &profile->events[i];
		json_object *entry = json_object_new_object();
		json_set_text(entry, "name", event->name);
		json_set_text(entry, "unit", event->unit);
		json_set_count(entry, "samples", event->total.samples);
		json_set_count(entry, "value", event->total.value);
		json_set_known_count(entry, "frequency", event->frequency);
		json_set_known_count(entry, "period", event->period);
		json_object_array_add(events, entry);
	}
	g_autoptr(GPtrArray) notes = profile_notes(profile);
	json_set_notes(document, notes);
	return document;
}

void notes_print_aside(const GPtrArray *notes)
{
	g_autoptr(Terminal) terminal = terminal_open(stderr, false);
	notes_print(notes, terminal);
}

RowWriter *heading_open_rows(Profile *profile, FILE *out, Format format, const char *const *fields)
{
	if (format == FORMAT_CSV) {
		g_autoptr(GPtrArray) notes = profile_notes(profile);
		notes_print_aside(notes);
	}
	g_autoptr(json_object) head = format == FORMAT_JSON ? heading_document(profile) : NULL;
	return row_writer_open(out, format, head, fields);
}
