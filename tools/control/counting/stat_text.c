#include "tools/control/counting/stat_text.h"

#include "tools/cli/amount.h"
#include "tools/cli/text_table.h"
#include "tools/control/counting/derived_figure.h"

#include <math.h>

static char *format_value(const Count *count)
{
	const TallyEventInfo *event = count->key.event;
	if (!count->value.times)
		return g_strdup("never ran");
	if (event->unit[0] && strcmp(event->unit, "ns") != 0)
		return g_strdup_printf("%.2f %s", count->value.mean, event->unit);
	return g_strdup(amount_of(round(count->value.mean), event->unit).text);
}

static char *format_spread(const Spread *spread)
{
	if (spread->times < 2)
		return g_strdup("");
	return g_strdup_printf("%s %.1f%%", text_glyph("±", "+-"),
			       percent_of(spread_deviation(spread), spread->mean));
}

static void add_metric(TextTable *table, DerivedFigure metric)
{
	if (!metric.unit)
		text_table_cell(table, STYLE_DIM, "%s", "");
	else if (metric.value >= 100 || metric.value == 0)
		text_table_cell(table, STYLE_DIM, "%s%s%s",
				amount_count(llround(metric.value)).text,
				metric.unit[0] == '%' ? "" : " ", metric.unit);
	else
		text_table_cell(table, STYLE_DIM, "%.2f%s%s", metric.value,
				metric.unit[0] == '%' ? "" : " ", metric.unit);
}

static TextTable *new_table(const StatOptions *options)
{
	TextTable *table = text_table_new();
	if (options->interval)
		text_table_column(table, (TextColumn){ "time", .right = true });
	if (options->split != SPLIT_NONE)
		text_table_column(table,
				  (TextColumn){ options->split == SPLIT_BY_CPU ? "cpu" : "tid",
						.right = true });
	if (options->split == SPLIT_BY_THREAD)
		text_table_column(table, (TextColumn){ "comm", .cut = CUT_END });
	text_table_column(table, (TextColumn){ "count", .right = true });
	if (options->runs > 1)
		text_table_column(table, (TextColumn){ "spread", .right = true });
	text_table_column(table, (TextColumn){ "event", .cut = CUT_END });
	text_table_column(table, (TextColumn){ "ran", .right = true });
	text_table_column(table, (TextColumn){ "", .optional = true });
	return table;
}

static void add_row(TextTable *table, const StatOptions *options, const Counts *counts,
		    const Count *count)
{
	if (options->split != SPLIT_NONE)
		text_table_cell(table, STYLE_PLAIN, "%d", count->key.place);
	if (options->split == SPLIT_BY_THREAD)
		text_table_cell(table, STYLE_PLAIN, "%s", count->key.comm);
	text_table_take(table, STYLE_BOLD, format_value(count));
	if (options->runs > 1)
		text_table_take(table, STYLE_PLAIN, format_spread(&count->value));
	text_table_cell(table, STYLE_PLAIN, "%s", count->key.event->label);
	bool shared = count->running < count->enabled;
	text_table_cell(table, shared ? STYLE_YELLOW : STYLE_DIM, "%.0f%%",
			shared ? percent_of((double)count->running, (double)count->enabled) : 100);
	add_metric(table, derived_figure_of(count, counts, options->events));
}

static void print_times(Terminal *terminal, const Counts *counts)
{
	g_autoptr(GString) line = g_string_new(amount_time(counts->elapsed.mean).text);
	g_autofree char *spread = format_spread(&counts->elapsed);
	g_string_append_printf(line, "%s%s elapsed", *spread ? " " : "", spread);
	if (counts->user_time.times)
		g_string_append_printf(line, ", %s user, %s system",
				       amount_time(counts->user_time.mean).text,
				       amount_time(counts->system_time.mean).text);
	if (counts->elapsed.times > 1)
		g_string_append_printf(line, "; means of %u runs", counts->elapsed.times);
	terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s", line->str);
}

void stat_text_print(FILE *out, const StatOptions *options, const Counts *counts, uint64_t time)
{
	g_autoptr(TextTable) table = new_table(options);
	g_autoptr(GPtrArray) rows = counts_rows(counts);
	for (guint i = 0; i < rows->len; i++) {
		if (options->interval)
			text_table_cell(table, STYLE_PLAIN, "%.3f", (double)time / 1e9);
		add_row(table, options, counts, rows->pdata[i]);
	}
	g_autoptr(Terminal) terminal = terminal_open(out, false);
	text_table_print(table, terminal);
	terminal_write(terminal, STYLE_PLAIN, "\n");
	if (!options->interval)
		print_times(terminal, counts);
}
