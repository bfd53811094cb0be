#include "tools/views/timeline/stacked.h"

#include "tools/cli/amount.h"
#include "tools/profile/buckets.h"
#include "tools/views/report/heading.h"
#include "tools/views/report/key_columns.h"
#include "tools/views/timeline/chart.h"

#include <math.h>

/* The characters that fill bars. The largest groups have one each, and the rest share the last. */
static const struct {
	const char *fancy, *ascii;
} fills[] = { { "█", "#" }, { "▒", "=" }, { "▓", "%" }, { "░", "+" }, { "▚", "*" }, { "·", "." } };

enum {
	FILL_COUNT = G_N_ELEMENTS(fills)
};

static const char *fill_of(size_t group)
{
	size_t index = MIN(group, FILL_COUNT - 1);
	return text_glyph(fills[index].fancy, fills[index].ascii);
}

/* The points of one bucket. */
typedef struct {
	const Point *start, *end;
	double sum;
} Column;

/* `before` is the column of the previous bucket, or zeroed for the first. */
static Column next_column(const Track *track, Column before, size_t bucket)
{
	const Point *all = (const Point *)track->points->data;
	Column column = { before.end ?: all, before.end ?: all, 0 };
	while (all && column.end < all + track->points->len && column.end->bucket == bucket)
		column.sum += column.end++->value;
	return column;
}

static double highest_sum(const Track *track)
{
	double highest = 0;
	Column column = { 0 };
	for (size_t i = 0; i < profile_bucket_count(track->profile); i++) {
		column = next_column(track, column, i);
		highest = MAX(highest, column.sum);
	}
	return highest;
}

static char *value_text(const Metric *metric, double value)
{
	if (g_str_has_prefix(metric->unit, "bytes"))
		return g_strconcat(amount_bytes(value).text, metric->unit + strlen("bytes"), NULL);
	return g_str_equal(metric->unit, "s/s") ? g_strdup_printf("%.1f%%", 100 * value)
						: g_strdup_printf("%.2f", value);
}

static char *stacked_bar(Column column, double cells_per_unit)
{
	GString *bar = g_string_new(NULL);
	double sum = 0;
	long drawn = 0;
	for (const Point *point = column.start; point < column.end; point++)
		for (sum += point->value; drawn < lround(sum * cells_per_unit); drawn++)
			g_string_append(bar, fill_of(point->group));
	return g_string_free(bar, FALSE);
}

static void print_legend(const Track *track, const Keys *keys, Terminal *terminal)
{
	g_autoptr(GString) legend = g_string_new(NULL);
	size_t count = track->groups->len;
	for (size_t i = 0; i < MIN(count, FILL_COUNT); i++) {
		g_string_append_printf(legend, "%s%s", i ? "   " : "", fill_of(i));
		if (i == FILL_COUNT - 1 && count > FILL_COUNT) {
			g_string_append_printf(legend, " %zu others", count - i);
			break;
		}
		for (size_t k = 0; k < keys->count; k++) {
			g_autofree char *value = key_value_text(
				keys->keys[k],
				g_array_index(track->groups, MetricGroup, i).values[k]);
			g_string_append_printf(legend, " %s", value);
		}
	}
	terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s", legend->str);
}

static void add_top(const Track *track, Column column, TextTable *table, KeyColumns *keys)
{
	const Point *top = column.start;
	for (const Point *point = column.start; point < column.end; point++)
		top = point->value > top->value ? point : top;
	text_table_cell(table, STYLE_DIM, "%.0f%%", percent_of(top->value, column.sum));
	key_columns_add_cells(keys, g_array_index(track->groups, MetricGroup, top->group).values);
}

static void print_bars(const Track *track, const Keys *keys, Terminal *terminal)
{
	g_autoptr(TextTable) table = text_table_new();
	text_table_column(table, (TextColumn){ .heading = "start" });
	text_table_column(table, (TextColumn){ track->metric->name, .right = true });
	text_table_column(table, (TextColumn){ 0 });
	if (keys->count)
		text_table_column(table, (TextColumn){ "top", .right = true, .optional = true });
	g_autoptr(KeyColumns) columns = key_columns_new(table, keys);
	key_columns_add_images(columns, track->profile);
	double scale = chart_bar_width(terminal) / highest_sum(track);
	Column column = { 0 };
	for (size_t i = 0; i < profile_bucket_count(track->profile); i++) {
		column = next_column(track, column, i);
		text_table_take(
			table, STYLE_PLAIN,
			chart_moment_text(track->profile, profile_bucket(track->profile, i).start));
		text_table_take(table, track->gaps[i] ? STYLE_YELLOW : STYLE_PLAIN,
				track->gaps[i] ? g_strdup("gap")
					       : value_text(track->metric, column.sum));
		text_table_take(table, STYLE_CYAN, stacked_bar(column, scale));
		if (keys->count && column.start < column.end)
			add_top(track, column, table, columns);
		else if (keys->count)
			text_table_end_row(table);
	}
	text_table_print(table, terminal);
}

static void print_text(const Metrics *metrics, FILE *out)
{
	g_autoptr(Terminal) terminal = terminal_open(out, true);
	const Profile *profile = metrics->profiles->pdata[0];
	g_autofree char *origin = profile_origin_text(profile);
	terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s. Each line is %s.", origin,
			   amount_time((double)profile->detail.bucket_length).text);
	for (size_t i = 0; i < metrics->tracks->len; i++) {
		const Track *track = &g_array_index(metrics->tracks, Track, i);
		fputc('\n', terminal->out);
		terminal_paragraph(terminal, STYLE_BOLD, 0, "%c%s%s%s",
				   g_ascii_toupper(*track->metric->title), track->metric->title + 1,
				   track->is_of_host ? ", on the whole host" : "",
				   track->points->len ? "" : ": none");
		if (track->points->len && metrics->keys.count)
			print_legend(track, &metrics->keys, terminal);
		if (track->points->len)
			print_bars(track, &metrics->keys, terminal);
	}
}

/* `point` is NULL for a bucket that has none. */
static json_object *row_of(const Track *track, const Keys *keys, size_t bucket, const Point *point)
{
	TimeRange range = profile_bucket(track->profile, bucket);
	json_object *row = json_object_new_object();
	json_set_text(row, "metric", track->metric->name);
	json_set_text(row, "part", track->metric->part);
	json_set_time(row, "start", range.start);
	json_set_time(row, "end", range.end);
	json_set(row, "gap", json_object_new_boolean(track->gaps[bucket]));
	keys_set_fields(row, keys,
			point ? g_array_index(track->groups, MetricGroup, point->group).values
			      : NULL);
	json_set_real(row, "value", point ? point->value : track->gaps[bucket] ? NAN : 0);
	json_set_text(row, "unit", track->metric->unit);
	return row;
}

static json_object *head_of(const Metrics *metrics)
{
	json_object *head = heading_document(metrics->profiles->pdata[0]);
	json_object *notes = json_object_object_get(head, "notes");
	for (size_t i = 0; i < metrics->notes->len; i++)
		json_object_array_add(notes, json_text(metrics->notes->pdata[i]));
	return head;
}

static void write_rows(const Metrics *metrics, Format format, FILE *out)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	g_strv_builder_addv(names,
			    (const char *[]){ "metric", "part", "start", "end", "gap", NULL });
	for (size_t i = 0; i < metrics->keys.count; i++)
		g_strv_builder_add(names, key_name(metrics->keys.keys[i]));
	g_strv_builder_addv(names, (const char *[]){ "value", "unit", NULL });
	g_auto(GStrv) fields = g_strv_builder_end(names);
	g_autoptr(json_object) head = head_of(metrics);
	g_autoptr(RowWriter) writer =
		row_writer_open(out, format, head, (const char *const *)fields);
	for (size_t i = 0; i < metrics->tracks->len; i++) {
		const Track *track = &g_array_index(metrics->tracks, Track, i);
		Column column = { 0 };
		for (size_t bucket = 0; bucket < profile_bucket_count(track->profile); bucket++) {
			column = next_column(track, column, bucket);
			if (column.start == column.end)
				row_writer_add(writer, row_of(track, &metrics->keys, bucket, NULL));
			for (const Point *point = column.start; point < column.end; point++)
				row_writer_add(writer,
					       row_of(track, &metrics->keys, bucket, point));
		}
	}
}

void stacked_write(const Metrics *metrics, Format format, FILE *out)
{
	if (format == FORMAT_TEXT)
		print_text(metrics, out);
	else
		write_rows(metrics, format, out);
}
