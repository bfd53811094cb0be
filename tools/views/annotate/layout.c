#include "tools/views/annotate/layout.h"

#include "tools/cli/amount.h"
#include "tools/cli/fit.h"
#include "tools/cli/printable.h"
#include "tools/profile/counters.h"

#include <inttypes.h>
#include <string.h>

enum {
	TAB_WIDTH = 8,
	SAMPLES_WIDTH = 8,
	SHARE_WIDTH = 8,
	TIME_WIDTH = 8,
	MNEMONIC_WIDTH = 7,
	HOT_PERCENT = 10,
	WARM_PERCENT = 1,
};

typedef struct {
	const Listing *listing;
	const Profile *profile;
	bool has_inlined, has_instructions;
	int place_width;
	GHashTable *targets; /* the addresses that jumps lead to */
} Columns;

static Columns measure(const Listing *listing, const Profile *profile, GHashTable *targets)
{
	Columns columns = { listing, profile, .place_width = strlen("Line"), .targets = targets };
	for (guint i = 0; i < listing->lines->len; i++) {
		const Line *line = listing_line(listing, i);
		columns.has_inlined |= line->inlined > 0;
		columns.has_instructions |= line->kind == LINE_INSTRUCTION;
		int width = line->kind == LINE_INSTRUCTION
				    ? MAX(snprintf(NULL, 0, "%" PRIx64, line->address),
					  (int)strlen("Address"))
				    : snprintf(NULL, 0, "%u", line->number);
		columns.place_width = MAX(columns.place_width, width);
		if (line->target)
			g_hash_table_add(targets, GSIZE_TO_POINTER(line->target));
	}
	return columns;
}

static char *share_heading(const Columns *columns, uint32_t event)
{
	if (columns->listing->event_count == 1)
		return g_strdup("Share");
	return text_as_printable(columns->profile->events[event].name);
}

static void append_total(GString *text, const Columns *columns, const Line *line)
{
	const char *unit = columns->profile->events[0].unit;
	if (!line)
		g_string_append_printf(text, "%*s", SHARE_WIDTH + 1 + TIME_WIDTH, "With callees");
	else if (line->total)
		g_string_append_printf(text, "%*.1f%% %*s", SHARE_WIDTH - 1,
				       percent_of(line->total, columns->listing->total), TIME_WIDTH,
				       amount_of(line->total, unit).text);
	else
		g_string_append_printf(text, "%*s", SHARE_WIDTH + 1 + TIME_WIDTH, "");
}

/* The figures at the left of a line or, if `line` is NULL, their headings. */
static char *figures_of(const Columns *columns, const Line *line)
{
	const Listing *listing = columns->listing;
	GString *text = g_string_new(NULL);
	if (listing->total)
		append_total(text, columns, line);
	for (uint32_t event = 0; event < listing->event_count; event++) {
		g_autofree char *heading = share_heading(columns, event);
		int width = MAX(SHARE_WIDTH, text_width(heading) + 2);
		Weight weight = line && line->weights ? line->weights[event] : (Weight){ 0 };
		bool in_bytes = event_is_bytes(&columns->profile->events[event]);
		Amount amount = in_bytes ? amount_bytes((double)weight.value)
					 : amount_count(weight.samples);
		if (!line)
			g_string_append_printf(text, "%*s%*s", width, heading, SAMPLES_WIDTH + 1,
					       in_bytes ? "Bytes" : "Samples");
		else if (weight.samples || weight.value)
			g_string_append_printf(
				text, "%*.1f%% %*s", width - 1,
				percent_of(weight.value, listing->weights[event].value),
				SAMPLES_WIDTH, amount.text);
		else
			g_string_append_printf(text, "%*s", width + 1 + SAMPLES_WIDTH, "");
	}
	if (columns->has_inlined && line && line->inlined)
		g_string_append_printf(text, " %*.1f%%", SHARE_WIDTH - 1,
				       percent_of(line->inlined, listing->weights[0].value));
	else if (columns->has_inlined)
		g_string_append_printf(text, " %*s", SHARE_WIDTH, line ? "" : "Inlined");
	return g_string_free(text, false);
}

char *source_as_printable(const char *untrusted)
{
	g_auto(GStrv) pieces = g_strsplit(untrusted, "\t", -1);
	GString *text = g_string_new(NULL);
	for (char **piece = pieces; *piece; piece++) {
		g_autofree char *printable = text_as_printable(*piece);
		g_string_append(text, printable);
		if (piece[1])
			g_string_append_printf(text, "%*s",
					       (int)(TAB_WIDTH - text_width(printable) % TAB_WIDTH),
					       "");
	}
	return g_strchomp(g_string_free(text, false));
}

static const char *flow_mark(const Line *line)
{
	if (line->target)
		return line->target <= line->address ? text_glyph("↑", "^") : text_glyph("↓", "v");
	if (line->flow == FLOW_RETURN)
		return text_glyph("←", "<");
	return line->flow == FLOW_NEXT ? " " : text_glyph("→", ">");
}

char *instruction_text(const Line *line)
{
	g_autofree char *text = text_as_printable(line->text);
	int mnemonic = strcspn(text, " ");
	return g_strchomp(g_strdup_printf("  %s %-*.*s%s", flow_mark(line), MNEMONIC_WIDTH,
					  mnemonic, text, text + mnemonic));
}

Style style_of_share(double percent)
{
	return percent >= HOT_PERCENT	 ? STYLE_RED
	       : percent >= WARM_PERCENT ? STYLE_YELLOW
					 : STYLE_PLAIN;
}

static Row row_of(const Columns *columns, const Line *line)
{
	uint64_t value = (line->weights ? line->weights[0].value : 0) + line->inlined;
	const Listing *listing = columns->listing;
	Row row = { .percent = listing->total ? percent_of(line->total, listing->total)
					      : percent_of(value, listing->weights[0].value),
		    .place.style = STYLE_DIM };
	row.figures = (Span){ style_of_share(row.percent), figures_of(columns, line) };
	char place[sizeof "0123456789abcdef"] = "";
	const char *rule = text_glyph("│", "|");

	switch (line->kind) {
	case LINE_FILE:
		row.code = (Span){ STYLE_CYAN, text_as_printable(line->text) };
		break;
	case LINE_WARNING:
		row.code = (Span){ STYLE_YELLOW, text_as_printable(line->text) };
		break;
	case LINE_GAP:
		row.code = (Span){ STYLE_DIM, g_strdup("") };
		rule = text_glyph("┊", ":");
		break;
	case LINE_SOURCE:
		if (line->number)
			g_snprintf(place, sizeof place, "%u", line->number);
		row.code = (Span){ columns->has_instructions ? STYLE_GREEN : STYLE_PLAIN,
				   source_as_printable(line->text) };
		break;
	case LINE_INSTRUCTION:
		g_snprintf(place, sizeof place, "%" PRIx64, line->address);
		row.code = (Span){ STYLE_PLAIN, instruction_text(line) };
		if (g_hash_table_contains(columns->targets, GSIZE_TO_POINTER(line->address)))
			rule = text_glyph("├", "+");
		break;
	}
	if (row.percent >= HOT_PERCENT)
		row.code.style = STYLE_BOLD;
	row.place.text = g_strdup_printf("  %*s %s%s", columns->place_width, place, rule,
					 *row.code.text ? " " : "");
	return row;
}

static void row_clear(gpointer data)
{
	Row *row = data;
	g_free(row->figures.text);
	g_free(row->place.text);
	g_free(row->code.text);
}

GArray *rows_new(void)
{
	GArray *rows = g_array_new(false, false, sizeof(Row));
	g_array_set_clear_func(rows, row_clear);
	return rows;
}

GArray *listing_lay_out(const Listing *listing, const Profile *profile)
{
	g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
	Columns columns = measure(listing, profile, targets);
	GArray *rows = rows_new();

	Row headings = { .figures = { STYLE_DIM, figures_of(&columns, NULL) },
			 .place = { STYLE_DIM, g_strdup_printf("  %*s", columns.place_width,
							       columns.has_instructions ? "Address"
											: "Line") },
			 .code = { STYLE_DIM, g_strdup("") } };
	g_array_append_val(rows, headings);
	for (guint i = 0; i < listing->lines->len; i++) {
		Row row = row_of(&columns, listing_line(listing, i));
		g_array_append_val(rows, row);
	}
	return rows;
}

static void print_title(const Listing *listing, const Profile *profile, const char *title,
			Terminal *terminal)
{
	terminal_paragraph(terminal, STYLE_BOLD, 2, "%s", title);
	for (uint32_t i = 0; i < listing->event_count; i++) {
		const ProfileEvent *event = &profile->events[i];
		Weight weight = listing->weights[i];
		terminal_paragraph(terminal, STYLE_PLAIN, 2,
				   "%s of %s in %s samples, %.1f%% of the total",
				   amount_of(weight.value, event->unit).text, event->name,
				   amount_count(weight.samples).text,
				   percent_of(weight.value, event->total.value));
	}
	if (listing->total)
		terminal_paragraph(terminal, STYLE_PLAIN, 2,
				   "%s with its callees, %.1f%% of the total",
				   amount_of(listing->total, profile->events[0].unit).text,
				   percent_of(listing->total, profile->events[0].total.value));
	fputc('\n', terminal->out);
}

void listing_print(const Listing *listing, const Profile *profile, const char *title,
		   Terminal *terminal)
{
	print_title(listing, profile, title, terminal);
	g_autoptr(GArray) rows = listing_lay_out(listing, profile);
	for (guint i = 0; i < rows->len; i++) {
		const Row *row = &g_array_index(rows, Row, i);
		LineKind kind = i ? listing_line(listing, i - 1)->kind : LINE_GAP;
		terminal_write(terminal, row->figures.style, row->figures.text);
		terminal_write(terminal, row->place.style, row->place.text);
		size_t used = text_width(row->figures.text) + text_width(row->place.text);
		/* A warning wraps, because its end says what to do. */
		bool cuts = terminal->width > used && kind != LINE_WARNING;
		Cut cut = !cuts ? CUT_NEVER : kind == LINE_FILE ? CUT_START : CUT_END;
		g_autofree char *code = text_fit(row->code.text, terminal->width - used, cut);
		terminal_write(terminal, row->code.style, code);
		fputc('\n', terminal->out);
	}
}
