#include "tools/views/log/log_view.h"

#include "libsample/units/times.h"
#include "tools/cli/printable.h"
#include "tools/profile/cut_note.h"
#include "tools/views/log/line_text.h"
#include "tools/views/report/heading.h"

enum {
	INDENT = 4,
	/* A deeper stack, as of endless recursion, shows half this many frames at each end. */
	MOST_FRAMES_SHOWN = 100,
};

static bool has_stack(const LogLine *line)
{
	return line->stack && line->stack->frames->len;
}

static void print_frame(const CrashFrame *frame, Terminal *terminal)
{
	g_autofree char *name = text_as_printable(frame->name);
	const char *file = path_last_part(frame->file) ?: frame->image;
	g_autofree char *place = frame->line ? g_strdup_printf("  %s:%u", file, frame->line)
					     : g_strconcat("  ", file, NULL);
	g_autofree char *printable = text_as_printable(place);
	fprintf(terminal->out, "%*s%s", INDENT, "", name);
	terminal_write(terminal, STYLE_DIM, printable);
	fputc('\n', terminal->out);
}

/* Prints the innermost frame first, as a debugger does. */
static void print_stack(const GArray *frames, Terminal *terminal)
{
	for (size_t depth = 0; depth < frames->len; depth++) {
		if (depth == MOST_FRAMES_SHOWN / 2 && frames->len > MOST_FRAMES_SHOWN + 1) {
			size_t hidden = frames->len - MOST_FRAMES_SHOWN;
			fprintf(terminal->out, "%*s... %zu more, which --format json lists\n",
				INDENT, "", hidden);
			depth += hidden;
		}
		print_frame(&g_array_index(frames, CrashFrame, frames->len - 1 - depth), terminal);
	}
}

static void print_text(const Log *log, FILE *out)
{
	g_autoptr(Terminal) terminal = terminal_open(out, true);
	g_autofree char *range = time_range_text(log->range.start, log->range.end);
	if (!log->lines->len)
		terminal_paragraph(terminal, STYLE_PLAIN, 0, "Nothing was logged from %s.", range);
	for (size_t i = 0; i < log->lines->len; i++) {
		const LogLine *line = &g_array_index(log->lines, LogLine, i);
		LogKind kind = line->entry.kind;
		g_autofree char *time = time_format(line->entry.when.start);
		g_autofree char *text = log_line_text(line);
		terminal_paragraph(terminal,
				   kind == LOG_CRASH || kind == LOG_OOM ? STYLE_RED : STYLE_PLAIN,
				   2 * INDENT, "%s  %-9s  %s%s%s", time, log_kind_name(kind),
				   line->service ?: "", line->service ? ": " : "", text);
		if (has_stack(line))
			print_stack(line->stack->frames, terminal);
		if (has_stack(line) && line->stack->cut)
			fprintf(terminal->out, "%*s" TRUNCATED_NAME "  %s\n", INDENT, "",
				cut_reason_name(line->stack->cut));
	}
	for (size_t i = 0; i < log->notes->len; i++)
		terminal_paragraph(terminal, STYLE_DIM, 0, "%s",
				   (const char *)log->notes->pdata[i]);
}

/* An array of names or, for CSV, one field with semicolons as in the folded format. */
static json_object *stack_value(const GArray *frames, Format format)
{
	g_autoptr(json_object) names = json_object_new_array();
	g_autoptr(GString) folded = g_string_new(NULL);
	for (size_t i = 0; i < frames->len; i++) {
		const char *name = g_array_index(frames, CrashFrame, i).name;
		json_object_array_add(names, json_text(name));
		g_string_append_printf(folded, "%s%s", i ? ";" : "", name);
	}
	return format == FORMAT_CSV ? json_text(folded->str) : g_steal_pointer(&names);
}

static void set_seconds(json_object *object, const char *key, int64_t time)
{
	json_set_real(object, key, (double)time / NS_PER_SECOND);
}

static json_object *row_of(const LogLine *line, Format format)
{
	const LogEntry *entry = &line->entry;
	const Party *sender = entry->origin == ORIGIN_OTHER ? &entry->other : &(Party){ 0 };
	g_autofree char *text = log_line_text(line);
	json_object *row = json_object_new_object();
	set_seconds(row, "time", entry->when.start);
	json_set_text(row, "kind", log_kind_name(entry->kind));
	json_set_text(row, "service", line->service);
	json_set_text(row, "comm", entry->subject.comm);
	json_set_known_count(row, "pid", entry->subject.pid);
	json_set_known_count(row, "signal", entry->signal);
	json_set(row, "stack", has_stack(line) ? stack_value(line->stack->frames, format) : NULL);
	json_set_text(row, "text", text);
	set_seconds(row, "end", entry->when.end);
	json_set_count(row, "count", entry->kind == LOG_THROTTLED ? 1 : entry->count);
	json_set_text(row, "symbol", line->stack ? line->stack->symbol : NULL);
	json_set_text(row, "sender", sender->comm);
	json_set_known_count(row, "sender_pid", sender->pid);
	json_set_text(row, "truncated",
		      has_stack(line) && line->stack->cut ? cut_reason_name(line->stack->cut)
							  : NULL);
	return row;
}

static void write_rows(const Log *log, Format format, FILE *out)
{
	static const char *const fields[] = { "time",	    "kind",	 "service", "comm",
					      "pid",	    "signal",	 "stack",   "text",
					      "end",	    "count",	 "symbol",  "sender",
					      "sender_pid", "truncated", NULL };
	g_autoptr(json_object) head = json_document_new();
	set_seconds(head, "start", log->range.start);
	set_seconds(head, "end", log->range.end);
	json_set_notes(head, log->notes);
	g_autoptr(RowWriter) writer = row_writer_open(out, format, head, fields);
	for (size_t i = 0; i < log->lines->len; i++)
		row_writer_add(writer, row_of(&g_array_index(log->lines, LogLine, i), format));
}

void log_write(const Log *log, Format format, FILE *out)
{
	if (format == FORMAT_TEXT)
		print_text(log, out);
	else
		write_rows(log, format, out);
}
