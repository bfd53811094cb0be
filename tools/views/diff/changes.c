#include "tools/views/diff/changes.h"

#include "tools/cli/amount.h"
#include "tools/formats/export/html.h"
#include "tools/views/diff/caveats.h"
#include "tools/views/report/heading.h"
#include "tools/views/report/key_columns.h"

#include <math.h>

#define CHANGES_CUTOFF ((Cutoff){ .threshold = 0.5, .limit = 25 })

static char *signed_amount(const Comparison *comparison, double amount)
{
	return g_strconcat(amount < 0 ? "-" : "+", comparison_amount(comparison, fabs(amount)).text,
			   NULL);
}

static char *relative_text(const Change *change)
{
	if (change->before.mean <= 0 || change->after.mean <= 0)
		return g_strdup(change->before.mean <= 0 ? "new" : "gone");
	return g_strdup_printf("%+.1f%%", percent_of(change_amount(change), change->before.mean));
}

static bool is_significant(const Comparison *comparison, const Change *change)
{
	return comparison->repeated && change_stands_out(change);
}

static Style style_of(const Comparison *comparison, const Change *change)
{
	if (is_significant(comparison, change))
		return change_amount(change) > 0 ? STYLE_RED : STYLE_GREEN;
	return change->beyond_sampling_error ? STYLE_PLAIN : STYLE_DIM;
}

static const char *verdict_of(const Comparison *comparison, const Change *change)
{
	return is_significant(comparison, change) ? "significant" : "not proven";
}

static bool reaches(const Comparison *comparison, const Change *change, Cutoff cutoff)
{
	double whole = MAX(comparison->total.before.mean, comparison->total.after.mean);
	return percent_of(fabs(change_amount(change)), whole) >= cutoff.threshold;
}

static void print_side(const Comparison *comparison, const char *label,
		       const Observations *observations, Estimate total, Terminal *terminal)
{
	g_autofree char *origin = profile_origin_text(observations->profile);
	g_autofree char *spread =
		g_strdup_printf("; %s vary by %s", observations->by_time ? "slices" : "runs",
				comparison_amount(comparison, total.deviation).text);
	terminal_paragraph(terminal, STYLE_DIM, strlen(label), "%s%s%s", label, origin,
			   total.logarithms.count > 1 && !observations->as_shares ? spread : "");
}

static void print_heading(const Comparison *comparison, Terminal *terminal)
{
	const Change *total = &comparison->total;
	g_autofree char *relative = relative_text(total);
	bool per_run = comparison->repeated && !comparison->before.by_time;
	if (comparison->by.shares)
		terminal_paragraph(terminal, STYLE_BOLD, 0, "Shares of each side's %s",
				   comparison_event(comparison)->name);
	else
		terminal_paragraph(terminal, STYLE_BOLD, 0, "%s -> %s of %s%s (%s, %s)",
				   comparison_amount(comparison, total->before.mean).text,
				   comparison_amount(comparison, total->after.mean).text,
				   comparison_event(comparison)->name, per_run ? " a run" : "",
				   relative, verdict_of(comparison, total));
	print_side(comparison, "Before: ", &comparison->before, total->before, terminal);
	print_side(comparison, "After:  ", &comparison->after, total->after, terminal);
	g_autoptr(GPtrArray) caveats = comparison_caveats(comparison);
	notes_print_first(caveats, "--format json", terminal);
	fputc('\n', terminal->out);
}

void changes_print_table(const Comparison *comparison, Cutoff cutoff, Terminal *terminal)
{
	cutoff = cutoff_resolve(cutoff, FORMAT_TEXT, CHANGES_CUTOFF);
	g_autoptr(TextTable) table = text_table_new();
	text_table_column(table, (TextColumn){ "before", .right = true });
	text_table_column(table, (TextColumn){ "after", .right = true });
	text_table_column(table, (TextColumn){ "change", .right = true, .optional = true });
	text_table_column(table, (TextColumn){ .right = true });
	text_table_column(table, (TextColumn){ .heading = "verdict" });
	g_autoptr(KeyColumns) keys = key_columns_new(table, &comparison->by.keys);
	size_t hidden = 0;
	for (size_t i = 0; i < comparison->changes->len; i++) {
		const Change *change = &g_array_index(comparison->changes, Change, i);
		if (!reaches(comparison, change, cutoff) || cutoff.limit-- <= 0) {
			hidden++;
			continue;
		}
		Style style = style_of(comparison, change);
		text_table_cell(table, STYLE_PLAIN, "%s",
				comparison_amount(comparison, change->before.mean).text);
		text_table_cell(table, STYLE_PLAIN, "%s",
				comparison_amount(comparison, change->after.mean).text);
		text_table_take(table, style, signed_amount(comparison, change_amount(change)));
		text_table_take(table, style, relative_text(change));
		text_table_cell(table, style, "%s", verdict_of(comparison, change));
		key_columns_add_cells(keys, change->values);
	}
	if (hidden < comparison->changes->len)
		text_table_print(table, terminal);
	if (hidden == comparison->changes->len)
		terminal_paragraph(terminal, STYLE_PLAIN, 0, "No row changed by %g%% of the total.",
				   cutoff.threshold);
	else if (hidden)
		terminal_paragraph(terminal, STYLE_DIM, 0,
				   "and %s smaller change%s (--limit 0 shows all)",
				   amount_count(hidden).text, hidden == 1 ? "" : "s");
	if (comparison->repeated)
		terminal_paragraph(
			terminal, STYLE_DIM, 0,
			"Verdicts: %s t-test between %s, at %g%% for all %u rows together.",
			comparison->interleaved ? "a paired" : "Welch's",
			comparison->before.by_time ? "slices of time" : "runs",
			100 * SIGNIFICANCE_LEVEL, comparison->changes->len);
}

static void set_change(json_object *row, const Comparison *comparison, const Change *change)
{
	json_set_real(row, "before", change->before.mean);
	json_set_real(row, "after", change->after.mean);
	json_set_real(row, "change", change_amount(change));
	json_set_real(row, "percent",
		      percent_of(change_amount(change), comparison->total.before.mean));
	json_set_real(row, "p_value", comparison->repeated ? change->p_value : NAN);
	json_set(row, "significant",
		 comparison->repeated ? json_object_new_boolean(change_stands_out(change)) : NULL);
}

static json_object *side_object(const Observations *observations, Estimate total)
{
	json_object *side = json_object_new_object();
	json_set_text(side, "session", observations->profile->origin.source);
	json_set_time(side, "start", observations->profile->start);
	json_set_time(side, "end", observations->profile->end);
	json_set_count(side, "samples",
		       observations->profile->events[observations->event].total.samples);
	json_set_count(side, "observations", total.logarithms.count);
	json_set_real(side, "scale", observations->unit / observations->size);
	return side;
}

static json_object *head_document(const Comparison *comparison, const GPtrArray *caveats)
{
	json_object *head = json_document_new();
	json_set_text(head, "event", comparison_event(comparison)->name);
	json_set_text(head, "unit", comparison_unit(comparison));
	json_set_text(head, "noise_from",
		      !comparison->repeated	   ? NULL
		      : comparison->before.by_time ? "slices"
						   : "runs");
	json_set(head, "interleaved", json_object_new_boolean(comparison->interleaved));
	json_set(head, "before", side_object(&comparison->before, comparison->total.before));
	json_set(head, "after", side_object(&comparison->after, comparison->total.after));
	json_object *total = json_object_new_object();
	set_change(total, comparison, &comparison->total);
	json_set(head, "total", total);
	json_set_notes(head, caveats);
	return head;
}

void changes_write_rows(const Comparison *comparison, json_object *head, Format format,
			Cutoff cutoff, FILE *out)
{
	cutoff = cutoff_resolve(cutoff, format, CHANGES_CUTOFF);
	static const char *const figures[] = { "before",  "after",	 "change", "percent",
					       "p_value", "significant", NULL };
	g_auto(GStrv) fields = keys_field_names(&comparison->by.keys, figures);
	g_autoptr(RowWriter) writer =
		row_writer_open(out, format, head, (const char *const *)fields);
	for (size_t i = 0; i < comparison->changes->len; i++) {
		const Change *change = &g_array_index(comparison->changes, Change, i);
		if (!reaches(comparison, change, cutoff) || cutoff.limit-- <= 0)
			continue;
		json_object *row = json_object_new_object();
		json_set_text(row, "event", comparison_event(comparison)->name);
		keys_set_fields(row, &comparison->by.keys, change->values);
		set_change(row, comparison, change);
		row_writer_add(writer, row);
	}
}

void changes_write(const Comparison *comparison, Format format, Cutoff cutoff, FILE *out)
{
	if (format == FORMAT_TEXT) {
		g_autoptr(Terminal) terminal = terminal_open(out, true);
		print_heading(comparison, terminal);
		changes_print_table(comparison, cutoff, terminal);
		return;
	}
	g_autoptr(GPtrArray) caveats = comparison_caveats(comparison);
	if (format == FORMAT_CSV)
		notes_print_aside(caveats);
	g_autoptr(json_object) head = head_document(comparison, caveats);
	changes_write_rows(comparison, head, format, cutoff, out);
}

static HtmlSide side_of(const Comparison *comparison, const Observations *observations)
{
	double unit = observations->as_shares ? comparison->before.size : observations->unit;
	return (HtmlSide){ observations->profile, observations->event, unit / observations->size };
}

static const char *page_verdict(const Comparison *comparison, const Change *change)
{
	if (is_significant(comparison, change))
		return "significant";
	return change->beyond_sampling_error ? "unproven" : "noise";
}

/* A page shows every function, so it needs a comparison by symbol whatever --by says. */
static GHashTable *verdicts_by_symbol(const Comparison *comparison, bool inclusive)
{
	GHashTable *verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	CompareBy by = { { 1, { KEY_SYMBOL } },
			 inclusive,
			 comparison->by.by_time,
			 comparison->by.shares,
			 false };
	g_autoptr(Comparison) own =
		comparison_new(comparison->before.profile, comparison->after.profile, &by, NULL);
	for (size_t i = 0; own && i < own->changes->len; i++) {
		const Change *change = &g_array_index(own->changes, Change, i);
		g_hash_table_insert(verdicts, g_strdup(change->values[0].text),
				    (char *)page_verdict(own, change));
	}
	return verdicts;
}

bool changes_write_page(const Comparison *comparison, const GPtrArray *notes, FILE *out,
			GError **error)
{
	g_autoptr(GHashTable) self = verdicts_by_symbol(comparison, false);
	g_autoptr(GHashTable) inclusive = verdicts_by_symbol(comparison, true);
	HtmlVerdicts verdicts = { page_verdict(comparison, &comparison->total), self, inclusive };
	return html_write_diff(side_of(comparison, &comparison->before),
			       side_of(comparison, &comparison->after), &verdicts, notes, out,
			       error);
}
