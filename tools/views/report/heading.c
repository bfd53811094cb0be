#include "tools/views/report/heading.h"

#include "libsample/units/times.h"
#include "tools/cli/amount.h"
#include "tools/profile/counters.h"
#include "tools/profile/notes.h"
#include "tools/profile/waiting.h"
#include "tools/views/report/resident_table.h"
#include "tools/views/report/weight_columns.h"

enum {
	NOTES_ABOVE_TABLE = 2
};

char *event_total_text(const ProfileEvent *event)
{
	Weight total = event->total;
	if (!event_is_time(event) && !event_is_bytes(event) && total.value == total.samples)
		return g_strdup_printf("%s %s", amount_count(total.value).text, event->name);
	if (total.value && !total.samples && g_str_equal(event->name, OFF_CPU_EVENT))
		return g_strdup_printf("%s of %s in waits that had not ended",
				       amount_time((double)total.value).text, event->name);
	return g_strdup_printf("%s %s%s in %s %s%s", amount_of(total.value, event->unit).text,
			       event_is_time(event) || event_is_bytes(event) ? "of " : "",
			       event->name, amount_count(total.samples).text,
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
	if (profile_gap_time(profile))
		g_string_append_printf(text, ", less %s in %s",
				       amount_time(profile_gap_time(profile)).text,
				       profile->gaps->len == 1 ? "a gap" : "gaps");
	return g_string_free(text, FALSE);
}

static void print_note(const char *note, Terminal *terminal)
{
	terminal_paragraph(terminal, STYLE_YELLOW, strlen("Note: "), "Note: %s", note);
}

void notes_print(const GPtrArray *notes, Terminal *terminal)
{
	for (size_t i = 0; i < notes->len; i++)
		print_note(notes->pdata[i], terminal);
}

void notes_print_first(const GPtrArray *notes, const char *home, Terminal *terminal)
{
	for (size_t i = 0; i < MIN(notes->len, NOTES_ABOVE_TABLE); i++)
		print_note(notes->pdata[i], terminal);
	if (notes->len > NOTES_ABOVE_TABLE)
		terminal_paragraph(terminal, STYLE_DIM, 0, "and %u more: see %s",
				   notes->len - NOTES_ABOVE_TABLE, home);
}

static char *totals_text(const Profile *profile)
{
	GString *totals = g_string_new(NULL);
	for (const ProfileEvent *event = profile->events;
	     event < profile->events + profile->event_count; event++) {
		g_autofree char *total = event_total_text(event);
		g_string_append_printf(totals, "%s%s", totals->len ? "; " : "", total);
		if (event->unfocused.value)
			g_string_append_printf(totals, ", %.1f%% of all %s",
					       percent_of(event->total.value, event_whole(event)),
					       amount_of(event_whole(event), event->unit).text);
		if (event->idle.value)
			g_string_append_printf(totals, ", and %s idle (--idle shows that)",
					       amount_time((double)event->idle.value).text);
	}
	return g_string_free(totals, FALSE);
}

void heading_print(Profile *profile, Terminal *terminal)
{
	g_autofree char *totals = totals_text(profile);
	terminal_paragraph(terminal, STYLE_BOLD, 0, "%s", totals);
	g_autofree char *origin = profile_origin_text(profile);
	terminal_paragraph(terminal, STYLE_DIM, 0, "%s", origin);
	g_autofree char *precision = profile_precision_text(profile);
	if (precision)
		terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s", precision);
	g_autoptr(GPtrArray) notes = profile_notes(profile);
	notes_print_first(notes, "tally info", terminal);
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
	json_object *causes = json_set_array(document, "gap_causes");
	for (size_t i = 0; i < profile->gap_causes->len; i++) {
		const Gap *gap = &g_array_index(profile->gap_causes, Gap, i);
		json_object *cause = json_object_new_object();
		json_set_time(cause, "start", gap->range.start);
		json_set_time(cause, "end", gap->range.end);
		json_set_text(cause, "reason", gap_reason_name(gap->reason));
		json_set_text(cause, "subject", gap->subject);
		json_object_array_add(causes, cause);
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
	json_set_time(document, "thinned_until", profile->precision.thinned_until);
	json_object *events = json_set_array(document, "events");
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const ProfileEvent *event = &profile->events[i];
		json_object *entry = json_object_new_object();
		json_set_text(entry, "name", event->name);
		json_set_text(entry, "unit", event->unit);
		json_set(entry, "level", json_object_new_boolean(event->is_level));
		json_set_count(entry, "samples", event->total.samples);
		json_set_count(entry, "value", event->total.value);
		json_set_count(entry, "whole_value", event_whole(event));
		if (event->idle.value)
			json_set_count(entry, "idle_left_out", event->idle.value);
		json_set_known_count(entry, "frequency", event->frequency);
		json_set_known_count(entry, "period", event->period);
		json_object_array_add(events, entry);
	}
	g_autoptr(GPtrArray) notes = profile_notes(profile);
	json_set_notes(document, notes);
	resident_table_set(document, profile);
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
		char *precision = profile_precision_text(profile);
		if (precision)
			g_ptr_array_insert(notes, 0, precision);
		notes_print_aside(notes);
	}
	g_autoptr(json_object) head = format == FORMAT_JSON ? heading_document(profile) : NULL;
	return row_writer_open(out, format, head, fields);
}
