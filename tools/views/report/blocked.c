/*
 * The table of waits, by the place that waited. Idle threads would drown those that matter, so they
 * get a table of their own.
 */
#include "tools/cli/amount.h"
#include "tools/profile/wait_places.h"
#include "tools/profile/waiting.h"
#include "tools/views/report/key_columns.h"
#include "tools/views/report/view.h"
#include "tools/views/report/weight_columns.h"

enum {
	IDLE_LINES = 5
};

/* The places that are idle, or the others. */
typedef struct {
	Profile *profile;
	GPtrArray *places;
	uint64_t value;
	bool has_longest, has_wakers;
} Part;

static void part_clear(Part *part)
{
	g_ptr_array_unref(part->places);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Part, part_clear)

static Part part_of(Profile *profile, const GArray *places, bool idle)
{
	Part part = { .profile = profile, .places = g_ptr_array_new() };
	for (size_t i = 0; i < places->len; i++) {
		WaitPlace *place = &g_array_index(places, WaitPlace, i);
		if (place->idle != idle)
			continue;
		g_ptr_array_add(part.places, place);
		part.value += place->weight.value;
		part.has_longest |= place->longest_ms != 0;
		part.has_wakers |= place->waker != NULL;
	}
	return part;
}

static void add_threads(TextTable *table, const Profile *profile, const WaitPlace *place)
{
	const ProfileThread *thread = &profile->threads[place->thread];
	g_autofree char *tid = key_value_text(KEY_TID, key_value_of_id(thread->tid));
	text_table_cell(table, STYLE_PLAIN, "%s", amount_count(place->thread_count).text);
	text_table_cell(table, STYLE_PLAIN, "%s %s", thread->comm ?: "-", tid);
}

static KeyColumns *add_place_columns(TextTable *table, const Profile *profile)
{
	text_table_column(table, (TextColumn){ "threads", .right = true });
	text_table_column(table, (TextColumn){ "such as", .cut = CUT_END });
	KeyColumns *keys = key_columns_new(table, &wait_place_keys);
	key_columns_add_images(keys, profile);
	return keys;
}

static void print_rest(const Part *part, size_t shown, const char *way, Terminal *terminal)
{
	size_t rest = part->places->len - shown;
	if (rest)
		terminal_paragraph(terminal, STYLE_DIM, 0, "and %s more row%s (%s shows all)",
				   amount_count(rest).text, rest == 1 ? "" : "s", way);
}

static void print_held_up(const Part *part, Cutoff cutoff, Terminal *terminal)
{
	const ProfileEvent *event = &part->profile->events[profile_off_cpu_event(part->profile)];
	g_autoptr(TextTable) table = text_table_new();
	share_columns_add(table, "share", event);
	text_table_column(table, (TextColumn){ "waits", .right = true, .optional = true });
	if (part->has_longest)
		text_table_column(table, (TextColumn){ "longest", .right = true });
	g_autoptr(KeyColumns) keys = add_place_columns(table, part->profile);
	if (part->has_wakers)
		text_table_column(table, (TextColumn){ "waker", .cut = CUT_END, .optional = true });
	size_t shown = 0;
	for (; shown < MIN(part->places->len, (size_t)cutoff.limit); shown++) {
		const WaitPlace *place = part->places->pdata[shown];
		if (percent_of(place->weight.value, part->value) < cutoff.threshold)
			break;
		share_cells_add(table, place->weight.value, part->value, event);
		text_table_cell(table, STYLE_DIM, "%s", amount_count(place->weight.samples).text);
		if (part->has_longest)
			longest_cell_add(table, place->longest_ms);
		add_threads(table, part->profile, place);
		key_columns_add_cells(keys, place->values);
		if (part->has_wakers)
			text_table_take(table, STYLE_PLAIN,
					wait_place_waker(place) ?: g_strdup("-"));
	}
	g_autofree char *sentence = wait_place_sentence(part->places->pdata[0]);
	terminal_paragraph(terminal, STYLE_BOLD, 0, "Waiting: %s. %s.",
			   amount_time((double)part->value).text, sentence);
	text_table_print(table, terminal);
	print_rest(part, shown, "--limit 0", terminal);
}

static void print_idle(const Part *part, Terminal *terminal)
{
	g_autoptr(TextTable) table = text_table_new();
	text_table_column(table, (TextColumn){ "time", .right = true });
	g_autoptr(KeyColumns) keys = add_place_columns(table, part->profile);
	size_t shown = MIN(part->places->len, IDLE_LINES);
	for (size_t i = 0; i < shown; i++) {
		const WaitPlace *place = part->places->pdata[i];
		text_table_cell(table, STYLE_PLAIN, "%s",
				amount_time((double)place->weight.value).text);
		add_threads(table, part->profile, place);
		key_columns_add_cells(keys, place->values);
	}
	terminal_paragraph(terminal, STYLE_BOLD, 0, "Idle, waiting for work: %s",
			   amount_time((double)part->value).text);
	text_table_print(table, terminal);
	print_rest(part, shown, "--idle", terminal);
}

void blocked_print(const ReportShape *shape, Profile *profile, Terminal *terminal)
{
	g_autoptr(GArray) places = wait_places_find(profile);
	g_auto(Part) held_up = part_of(profile, places, false);
	g_auto(Part) idle = part_of(profile, places, true);
	if (held_up.value)
		print_held_up(&held_up, cutoff_resolve(shape->cutoff, FORMAT_TEXT, FLAT_CUTOFF),
			      terminal);
	if (held_up.value && idle.value)
		fputc('\n', terminal->out);
	if (idle.value)
		print_idle(&idle, terminal);
	if (!places->len)
		terminal_paragraph(terminal, STYLE_PLAIN, 0, "No thread was blocked.");
}
