#include "tools/views/explain/finding.h"

#include "libsample/units/times.h"
#include "tools/cli/json.h"
#include "tools/cli/printable.h"
#include "tools/cli/terminal.h"

enum {
	DATE_LENGTH = sizeof "2026-12-25 " - 1,
	INDENT = 4,
};

static void finding_clear(void *data)
{
	Finding *finding = data;
	g_free(finding->service);
	g_free(finding->symbol);
	g_free(finding->sentence);
	g_free(finding->command);
}

GArray *findings_new(void)
{
	GArray *findings = g_array_new(FALSE, FALSE, sizeof(Finding));
	g_array_set_clear_func(findings, finding_clear);
	return findings;
}

void explanation_clear(Explanation *explanation)
{
	g_clear_pointer(&explanation->findings, g_array_unref);
	g_clear_pointer(&explanation->notes, g_ptr_array_unref);
}

static const char *without_date_of(const char *time, const char *other)
{
	return strncmp(time, other, DATE_LENGTH) == 0 ? time + DATE_LENGTH : time;
}

static char *describe_range(TimeRange range, bool goes_on)
{
	g_autofree char *now = time_format(g_get_real_time() * 1000);
	g_autofree char *start = time_format(range.start);
	g_autofree char *end = time_format(range.end);
	if (goes_on)
		return g_strconcat(without_date_of(start, now), " on", NULL);
	if (g_str_equal(start, end))
		return g_strdup(without_date_of(start, now));
	return g_strconcat(without_date_of(start, now), " to ", without_date_of(end, start), NULL);
}

static char *finding_text(const Finding *finding)
{
	g_autofree char *when = describe_range(finding->when, finding->goes_on);
	return g_strconcat(when, "  ", finding->sentence, NULL);
}

static void print_text(const Explanation *explanation, FILE *out)
{
	g_autoptr(Terminal) terminal = terminal_open(out, true);
	g_autofree char *range = describe_range(explanation->range, false);
	if (!explanation->findings->len)
		terminal_paragraph(terminal, STYLE_PLAIN, 0, "Nothing was unusual from %s.", range);
	for (size_t i = 0; i < explanation->findings->len; i++) {
		const Finding *finding = &g_array_index(explanation->findings, Finding, i);
		g_autofree char *text = finding_text(finding);
		g_autofree char *command = text_as_printable(finding->command);
		fputs(i ? "\n" : "", terminal->out);
		terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s", text);
		/* On one line, to be pasted. */
		fprintf(terminal->out, "%*s", INDENT, "");
		terminal_write(terminal, STYLE_DIM, command);
		fputc('\n', terminal->out);
	}
	for (size_t i = 0; i < explanation->notes->len; i++) {
		fputs(i ? "" : "\n", terminal->out);
		terminal_paragraph(terminal, STYLE_DIM, 0, "%s",
				   (const char *)explanation->notes->pdata[i]);
	}
}

static void set_range(json_object *object, TimeRange range)
{
	json_set_real(object, "start", (double)range.start / NS_PER_SECOND);
	json_set_real(object, "end", (double)range.end / NS_PER_SECOND);
}

static void print_json(const Explanation *explanation, FILE *out)
{
	g_autoptr(json_object) document = json_document_new();
	set_range(document, explanation->range);
	json_object *findings = json_set_array(document, "findings");
	for (size_t i = 0; i < explanation->findings->len; i++) {
		const Finding *finding = &g_array_index(explanation->findings, Finding, i);
		g_autofree char *text = finding_text(finding);
		json_object *object = json_object_new_object();
		json_set_text(object, "kind", finding->kind);
		set_range(object, finding->when);
		json_set_text(object, "service", finding->service);
		json_set_text(object, "symbol", finding->symbol);
		json_set_text(object, "text", text);
		json_set_text(object, "command", finding->command);
		json_object_array_add(findings, object);
	}
	json_object *notes = json_set_array(document, "notes");
	for (size_t i = 0; i < explanation->notes->len; i++)
		json_object_array_add(notes, json_text(explanation->notes->pdata[i]));
	json_document_print(document, out);
}

void explanation_write(const Explanation *explanation, Format format, FILE *out)
{
	(format == FORMAT_JSON ? print_json : print_text)(explanation, out);
}
