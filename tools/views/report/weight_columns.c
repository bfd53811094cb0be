#include "tools/views/report/weight_columns.h"

#include "tools/cli/amount.h"
#include "tools/profile/counters.h"

#include <math.h>

#define HOT_PERCENT 10.0
#define WARM_PERCENT 2.0
/* From this length on, whole milliseconds have all the digits that amount_time() shows. */
#define PRECISE_MS 100

bool event_is_time(const ProfileEvent *event)
{
	return g_strcmp0(event->unit, "ns") == 0;
}

void share_columns_add(TextTable *table, const char *heading, const ProfileEvent *event)
{
	text_table_column(table, (TextColumn){ .heading = heading, .right = true });
	text_table_column(table, (TextColumn){ .heading = event_is_time(event)	  ? "time"
							  : event_is_bytes(event) ? "bytes"
										  : "count",
					       .right = true,
					       .optional = true });
}

void share_cell_add(TextTable *table, uint64_t value, uint64_t whole)
{
	double percent = percent_of(value, whole);
	Style style = percent >= HOT_PERCENT	? STYLE_RED
		      : percent >= WARM_PERCENT ? STYLE_YELLOW
						: STYLE_PLAIN;
	if (!value)
		text_table_cell(table, STYLE_DIM, "-");
	else if (percent < 0.05)
		text_table_cell(table, style, "<0.1%%");
	else
		text_table_cell(table, style, "%.1f%%", percent);
}

void share_cells_add(TextTable *table, uint64_t value, uint64_t whole, const ProfileEvent *event)
{
	share_cell_add(table, value, whole);
	if (value)
		text_table_cell(table, STYLE_PLAIN, "%s", amount_of(value, event->unit).text);
	else
		text_table_cell(table, STYLE_DIM, "-");
}

char *bar_text(double fraction, unsigned width)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	long length = lround(CLAMP(fraction, 0, 1) * width * 8);
	GString *bar = g_string_new(NULL);
	for (; length >= 8; length -= 8)
		g_string_append(bar, text_glyph("█", "#"));
	g_string_append(bar, text_glyph(eighths[length], length >= 4 ? "#" : ""));
	return g_string_free(bar, FALSE);
}

void weight_set_fields(json_object *row, Weight weight, uint64_t whole)
{
	json_set_count(row, "samples", weight.samples);
	json_set_count(row, "value", weight.value);
	json_set_real(row, "percent", percent_of(weight.value, whole));
}

void weight_set_self_fields(json_object *row, Weight weight, uint64_t whole)
{
	json_set_count(row, "self_samples", weight.samples);
	json_set_count(row, "self_value", weight.value);
	json_set_real(row, "self_percent", percent_of(weight.value, whole));
}

uint64_t event_whole(const ProfileEvent *event)
{
	return event->total.value + event->unfocused.value;
}

void whole_column_add(TextTable *table, const ProfileEvent *event)
{
	if (event->unfocused.value)
		text_table_column(table, (TextColumn){ "of all", .right = true });
}

void whole_cell_add(TextTable *table, const ProfileEvent *event, uint64_t value)
{
	if (event->unfocused.value)
		share_cell_add(table, value, event_whole(event));
}

void whole_set_field(json_object *row, const ProfileEvent *event, uint64_t value)
{
	if (event->unfocused.value)
		json_set_real(row, "whole_percent", percent_of(value, event_whole(event)));
}

void longest_cell_add(TextTable *table, uint32_t longest_ms)
{
	if (longest_ms >= PRECISE_MS)
		text_table_cell(table, STYLE_PLAIN, "%s", amount_time(longest_ms * 1e6).text);
	else if (longest_ms)
		text_table_cell(table, STYLE_PLAIN, "%u ms", longest_ms);
	else
		text_table_cell(table, STYLE_DIM, "-");
}
