/* One row for each value of the keys, with the events side by side. */
#include "tools/cli/amount.h"
#include "tools/profile/grouping.h"
#include "tools/profile/waiting.h"
#include "tools/views/report/heading.h"
#include "tools/views/report/key_columns.h"
#include "tools/views/report/view.h"
#include "tools/views/report/weight_columns.h"

enum {
	BAR_WIDTH = 8
};

typedef struct {
	const Profile *profile;
	bool inclusive;
	uint32_t *events; /* those that have columns */
	uint32_t event_count;
	bool has_longest;
	uint64_t bar_scale; /* the value of a full bar; 0 for no bars */
} Layout;

static void add_columns(TextTable *table, const Layout *layout)
{
	for (uint32_t i = 0; i < layout->event_count; i++) {
		const ProfileEvent *event = &layout->profile->events[layout->events[i]];
		const char *alone = layout->inclusive ? "total" : "share";
		share_columns_add(table, layout->event_count > 1 ? event->name : alone, event);
		whole_column_add(table, event);
		if (layout->inclusive)
			share_columns_add(table, "self", event);
	}
	if (layout->event_count == 1 && !layout->inclusive)
		text_table_column(table, (TextColumn){ layout->events[0] == profile_off_cpu_event(
										    layout->profile)
							       ? "waits"
							       : "samples",
						       .right = true, .optional = true });
	if (layout->has_longest)
		text_table_column(table, (TextColumn){ "longest", .right = true });
	if (layout->bar_scale)
		text_table_column(table, (TextColumn){ .optional = true });
}

static void add_weights(TextTable *table, const Layout *layout, Group group)
{
	for (uint32_t i = 0; i < layout->event_count; i++) {
		uint32_t index = layout->events[i];
		const ProfileEvent *event = &layout->profile->events[index];
		share_cells_add(table, group.total[index].value, event->total.value, event);
		whole_cell_add(table, event, group.total[index].value);
		if (layout->inclusive)
			share_cells_add(table, group.self[index].value, event->total.value, event);
	}
	Weight first = group.total[layout->events[0]];
	if (layout->event_count == 1 && !layout->inclusive)
		text_table_cell(table, STYLE_DIM, "%s", amount_count(first.samples).text);
	if (layout->has_longest)
		longest_cell_add(table, group.longest_ms);
	if (layout->bar_scale)
		text_table_take(
			table, STYLE_DIM,
			bar_text((double)first.value / (double)layout->bar_scale, BAR_WIDTH));
}

/* The group's largest share of any shown event. Negative if it has none of them. */
static double largest_percent(const Layout *layout, Group group)
{
	double largest = -1;
	for (uint32_t i = 0; i < layout->event_count; i++) {
		Weight weight = group.total[layout->events[i]];
		uint64_t whole = layout->profile->events[layout->events[i]].total.value;
		if (weight.value || weight.samples)
			largest = MAX(largest, percent_of(weight.value, whole));
	}
	return largest;
}

static void print_rest(const Layout *layout, size_t rows, uint64_t value, Terminal *terminal)
{
	g_autofree char *share = g_strdup_printf(
		" with %.1f%%",
		percent_of(value, layout->profile->events[layout->events[0]].total.value));
	terminal_paragraph(terminal, STYLE_DIM, 0, "and %s more row%s%s (--limit 0 shows all)",
			   amount_count(rows).text, rows == 1 ? "" : "s",
			   layout->inclusive ? "" : share);
}

static void print_table(const ReportShape *shape, Profile *profile, Layout *layout,
			Terminal *terminal)
{
	g_autoptr(Grouping) grouping = profile_group(profile, &shape->keys, shape->inclusive);
	uint32_t first = layout->events[0];
	grouping_sort(grouping, first);
	if (terminal->width && layout->event_count == 1)
		layout->bar_scale = grouping_get(grouping, 0).total[first].value;
	for (size_t rank = 0; !layout->inclusive && rank < grouping_count(grouping); rank++)
		layout->has_longest |= first == profile_off_cpu_event(profile) &&
				       grouping_get(grouping, rank).longest_ms;

	g_autoptr(TextTable) table = text_table_new();
	add_columns(table, layout);
	g_autoptr(KeyColumns) keys = key_columns_new(table, &shape->keys);
	key_columns_add_images(keys, profile);
	Cutoff cutoff = cutoff_resolve(shape->cutoff, FORMAT_TEXT, FLAT_CUTOFF);
	size_t shown = 0, hidden = 0;
	uint64_t hidden_value = 0;
	for (size_t rank = 0; rank < grouping_count(grouping); rank++) {
		Group group = grouping_get(grouping, rank);
		double percent = largest_percent(layout, group);
		if (percent >= cutoff.threshold && shown < (size_t)cutoff.limit) {
			add_weights(table, layout, group);
			key_columns_add_cells(keys, group.values);
			shown++;
		} else if (percent >= 0) {
			hidden++;
			hidden_value += group.self[first].value;
		}
	}
	text_table_print(table, terminal);
	if (hidden)
		print_rest(layout, hidden, hidden_value, terminal);
}

static void flat_print(const ReportShape *shape, Profile *profile, Terminal *terminal)
{
	bool apart = shape->default_keys && !shape->inclusive &&
		     profile_off_cpu_event(profile) != NO_INDEX;
	g_autofree uint32_t *events = g_new(uint32_t, profile->event_count);
	Layout layout = { .profile = profile, .inclusive = shape->inclusive, .events = events };
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (!apart || i != profile_off_cpu_event(profile))
			events[layout.event_count++] = i;

	ReportShape asked = *shape;
	if (asked.default_keys && !asked.inclusive &&
	    g_str_equal(profile->events[0].name, WALL_EVENT))
		asked.keys = (Keys){ 3, { KEY_WAIT, KEY_IMAGE, KEY_SYMBOL } };
	asked.keys = keys_with_definitions(&asked.keys);
	if (layout.event_count)
		print_table(&asked, profile, &layout, terminal);
	if (apart && layout.event_count)
		fputc('\n', terminal->out);
	if (apart)
		blocked_print(shape, profile, terminal);
}

/*
 * Recordings in format 1 rank idle waits with the others, so that their reports keep their order.
 */
static bool ranks_idle_apart(const Profile *profile)
{
	return profile->detail.flags & DETAIL_IDLE_APART && profile->origin.format_version != 1;
}

/* Idle waits have a column after the events', so that they count in no row's rank. */
static uint32_t column_of(const void *data, const ProfileRow *row)
{
	const Profile *profile = data;
	return row->idle && ranks_idle_apart(profile) ? profile->event_count : row->event;
}

static Weight with_idle(const Profile *profile, const Weight *columns, uint32_t event)
{
	Weight weight = columns[event];
	if (event == profile_off_cpu_event(profile))
		weight_add(&weight, columns[profile->event_count]);
	return weight;
}

static void set_wait_fields(json_object *row, const Profile *profile, Group group)
{
	json_set_known_count(row, "longest", group.longest_ms * UINT64_C(1000000));
	if (ranks_idle_apart(profile))
		json_set_count(row, "idle_value", group.total[profile->event_count].value);
}

static void write_event(const ReportShape *shape, const Profile *profile, const Grouping *grouping,
			uint32_t index, RowWriter *writer)
{
	const ProfileEvent *event = &profile->events[index];
	Cutoff cutoff = cutoff_resolve(shape->cutoff, shape->format, FLAT_CUTOFF);
	for (size_t rank = 0; rank < grouping_count(grouping) && cutoff.limit; rank++) {
		Group group = grouping_get(grouping, rank);
		Weight weight = with_idle(profile, group.total, index);
		if ((!weight.samples && !weight.value) ||
		    percent_of(weight.value, event->total.value) < cutoff.threshold)
			continue;
		json_object *row = json_object_new_object();
		json_set_text(row, "event", event->name);
		keys_set_fields(row, &shape->keys, group.values);
		weight_set_fields(row, weight, event->total.value);
		whole_set_field(row, event, weight.value);
		if (shape->inclusive)
			weight_set_self_fields(row, with_idle(profile, group.self, index),
					       event->total.value);
		if (index == profile_off_cpu_event(profile))
			set_wait_fields(row, profile, group);
		row_writer_add(writer, row);
		cutoff.limit--;
	}
}

static bool flat_write(const ReportShape *shape, Profile *profile, FILE *out,
		       G_GNUC_UNUSED GError **error)
{
	static const char *const flat[] = { WEIGHT_FIELDS, NULL };
	static const char *const inclusive[] = { WEIGHT_FIELDS, SELF_FIELDS, NULL };
	g_auto(GStrv) fields = keys_field_names(&shape->keys, shape->inclusive ? inclusive : flat);
	g_autoptr(Grouping) grouping = profile_group_in_columns(
		profile, &shape->keys, shape->inclusive,
		&(GroupColumns){ profile->event_count + 1, column_of, profile });
	g_autoptr(RowWriter) writer =
		heading_open_rows(profile, out, shape->format, (const char *const *)fields);
	for (uint32_t event = 0; event < profile->event_count; event++) {
		grouping_sort(grouping, event);
		write_event(shape, profile, grouping, event, writer);
	}
	return true;
}

const ReportView flat_view = { flat_print, flat_write };
