#include "tools/views/timeline/chart.h"

#include "libsample/units/times.h"
#include "tools/cli/amount.h"
#include "tools/profile/counters.h"
#include "tools/profile/waiting.h"
#include "tools/views/report/heading.h"
#include "tools/views/report/key_columns.h"
#include "tools/views/report/weight_columns.h"

#include <math.h>

enum {
	NARROW_BAR = 20,
	WIDE_BAR = 40,
	/* The width that the columns beside the bar need. */
	TEXT_WIDTH = 60,
};

typedef struct {
	Profile *profile;
	const Interval *intervals;
	size_t count;
	const Interval *busiest;
	TextTable *table;
	KeyColumns *keys;
	unsigned bar_width;
} Chart;

unsigned chart_bar_width(const Terminal *terminal)
{
	return terminal->width >= TEXT_WIDTH + WIDE_BAR ? WIDE_BAR : NARROW_BAR;
}

char *chart_moment_text(const Profile *profile, int64_t time)
{
	g_autofree char *text = time_format(time);
	if (profile->detail.bucket_length % NS_PER_SECOND == 0)
		return g_steal_pointer(&text);
	int seconds_end = (int)MIN(strlen(text), strlen("2026-12-25 03:12:00"));
	return g_strdup_printf("%.*s.%03d%s", seconds_end, text,
			       (int)(time % NS_PER_SECOND / 1000000), text + seconds_end);
}

static bool is_gap(const Interval *interval)
{
	return interval->sampled <= 0 && !interval->weight.value;
}

/* The rate of a sliver at the edge of a gap is mostly noise, so slivers cannot set the scale. */
static double height_of(const Chart *chart, const Interval *interval)
{
	if (chart->profile->events[0].is_level)
		return (double)interval->weight.value;
	return (double)interval->weight.value /
	       MAX((double)interval->sampled, (double)chart->profile->detail.bucket_length / 4);
}

static void add_interval(const Chart *chart, const Interval *interval)
{
	double rate = interval_rate(interval);
	text_table_take(chart->table, STYLE_PLAIN,
			chart_moment_text(chart->profile, interval->start));
	const ProfileEvent *event = &chart->profile->events[0];
	if (event->is_level)
		text_table_cell(chart->table, STYLE_PLAIN, "%s",
				amount_of((double)interval->weight.value, event->unit).text);
	else if (isnan(rate))
		text_table_cell(chart->table, STYLE_DIM, "-");
	else if (event_is_time(event))
		text_table_cell(chart->table, STYLE_PLAIN, "%.2f", rate);
	else
		text_table_cell(chart->table, STYLE_PLAIN, "%s",
				amount_of(rate * NS_PER_SECOND, event->unit).text);
	double highest = height_of(chart, chart->busiest);
	text_table_take(
		chart->table, interval == chart->busiest ? STYLE_RED : STYLE_CYAN,
		bar_text(highest > 0 ? height_of(chart, interval) / highest : 0, chart->bar_width));
	if (interval->top_value) {
		text_table_cell(chart->table, STYLE_DIM, "%.0f%%",
				percent_of(interval->top_value, interval->weight.value));
		key_columns_add_cells(chart->keys, interval->top);
	} else {
		text_table_end_row(chart->table);
	}
}

/* Gives the number of intervals in the gap. */
static size_t add_gap(const Chart *chart, size_t first)
{
	size_t end = first;
	while (end < chart->count && is_gap(&chart->intervals[end]))
		end++;
	g_autofree char *start = chart_moment_text(chart->profile, chart->intervals[first].start);
	g_autofree char *line = g_strdup_printf(
		"%s  gap: nothing was sampling for %s", start,
		amount_time((double)(chart->intervals[end - 1].end - chart->intervals[first].start))
			.text);
	text_table_line(chart->table, STYLE_YELLOW, line);
	return end - first;
}

static void print_advice(const Chart *chart, const char *session, Terminal *terminal)
{
	g_autofree char *since = chart_moment_text(chart->profile, chart->busiest->start);
	g_autofree char *until = chart_moment_text(chart->profile, chart->busiest->end);
	const ProfileEvent *event = &chart->profile->events[0];
	terminal_paragraph(terminal, STYLE_DIM, 0, "Each line is %s. To see the %s:",
			   amount_time((double)chart->profile->detail.bucket_length).text,
			   event->is_level ? "highest" : "busiest");
	bool is_of_waits = profile_off_cpu_event(chart->profile) == 0;
	g_autoptr(GString) flags = g_string_new(session);
	if (event_is_bytes(event) || is_of_waits)
		g_string_append_printf(flags, " -e %s", event->name);
	if (chart->profile->origin.selection)
		g_string_append_printf(flags, " %s", chart->profile->origin.selection);
	/* Never broken, so that it can be pasted. */
	Terminal unbounded = { .out = terminal->out };
	terminal_paragraph(&unbounded, STYLE_PLAIN, 0, "  tally report%s --since '%s' --until '%s'",
			   flags->str, since, until);
}

static void print_chart(Profile *profile, const Keys *keys, const GArray *intervals,
			const char *session, FILE *out)
{
	g_autoptr(Terminal) terminal = terminal_open(out, true);
	heading_print(profile, terminal);
	const ProfileEvent *event = &profile->events[0];
	g_autoptr(TextTable) table = text_table_new();
	text_table_column(table, (TextColumn){ .heading = "start" });
	text_table_column(table, (TextColumn){ event->is_level			       ? "held"
					       : !event_is_time(event)		       ? "a second"
					       : event->frequency || event->period > 1 ? "CPUs"
										       : "threads",
					       .right = true });
	text_table_column(table,
			  (TextColumn){ .heading = profile->event_count > 1 ? event->name : NULL });
	text_table_column(table, (TextColumn){ "top", .right = true, .optional = true });
	g_autoptr(KeyColumns) columns = key_columns_new(table, keys);
	key_columns_add_images(columns, profile);

	const Interval *all = &g_array_index(intervals, Interval, 0);
	Chart chart = {
		profile, all, intervals->len, all, table, columns, chart_bar_width(terminal)
	};
	for (size_t i = 0; i < chart.count; i++)
		if (height_of(&chart, &all[i]) > height_of(&chart, chart.busiest))
			chart.busiest = &all[i];
	for (size_t i = 0; i < chart.count;) {
		if (is_gap(&all[i]))
			i += add_gap(&chart, i);
		else
			add_interval(&chart, &all[i++]);
	}
	text_table_print(table, terminal);
	if (chart.busiest->weight.value)
		print_advice(&chart, session, terminal);
}

static void write_rows(Profile *profile, const Keys *keys, const GArray *intervals, Format format,
		       FILE *out)
{
	static const char *const figures[] = { "top_value", "start", "end",  "gap", "sampled",
					       "samples",   "value", "rate", NULL };
	g_auto(GStrv) fields = keys_field_names(keys, figures);
	g_autoptr(RowWriter) writer =
		heading_open_rows(profile, out, format, (const char *const *)fields);
	const ProfileEvent *event = &profile->events[0];
	for (size_t i = 0; i < intervals->len; i++) {
		const Interval *interval = &g_array_index(intervals, Interval, i);
		bool gap = is_gap(interval);
		json_object *row = json_object_new_object();
		json_set_text(row, "event", event->name);
		json_set_time(row, "start", interval->start);
		json_set_time(row, "end", interval->end);
		json_set(row, "gap", json_object_new_boolean(gap));
		json_set_count(row, "sampled", interval->sampled);
		json_set(row, "samples",
			 gap ? NULL : json_object_new_uint64(interval->weight.samples));
		json_set(row, "value", gap ? NULL : json_object_new_uint64(interval->weight.value));
		json_set_real(row, "rate",
			      event->is_level ? NAN
					      : interval_rate(interval) *
							(event_is_time(event) ? 1 : NS_PER_SECOND));
		keys_set_fields(row, keys, interval->top_value ? interval->top : NULL);
		json_set_known_count(row, "top_value", interval->top_value);
		row_writer_add(writer, row);
	}
}

void chart_write(Profile *profile, const Keys *keys, const GArray *intervals, Format format,
		 const char *session, FILE *out)
{
	if (format == FORMAT_TEXT)
		print_chart(profile, keys, intervals, session, out);
	else
		write_rows(profile, keys, intervals, format, out);
}
