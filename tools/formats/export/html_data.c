#include "tools/formats/export/html_data.h"

#include "tools/cli/printable.h"
#include "tools/formats/export/flame_style.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/keys.h"

/* The timeline has at most this many slices, even if the clock was set far ahead during the run. */
enum {
	MOST_SLICES = 4096
};

typedef struct {
	uint32_t node, series, slice;
	uint32_t self; /* the node that gets the self time: this one, or one above it */
	Weight weight;
} Cell;

typedef struct {
	int64_t start, step; /* in ns */
	uint32_t count;	     /* 0 without a timeline */
} Timeline;

/* A JSON array whose entries are found by a key. */
typedef struct {
	json_object *array;
	GHashTable *places;
} Catalogue;

static Catalogue catalogue_start(json_object *about, const char *name)
{
	return (Catalogue){ json_set_array(about, name),
			    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
}

static void catalogue_end(Catalogue *catalogue)
{
	g_hash_table_unref(catalogue->places);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Catalogue, catalogue_end)

/* Owns `entry` from now on. Gives its index, or that of an equal entry that was there already. */
static uint32_t catalogue_add(Catalogue *catalogue, json_object *entry)
{
	g_autoptr(json_object) owned = entry;
	const char *key = json_object_to_json_string(entry);
	gpointer place;
	if (!g_hash_table_lookup_extended(catalogue->places, key, NULL, &place)) {
		place = GUINT_TO_POINTER(json_object_array_length(catalogue->array));
		g_hash_table_insert(catalogue->places, g_strdup(key), place);
		json_object_array_add(catalogue->array, g_steal_pointer(&owned));
	}
	return GPOINTER_TO_UINT(place);
}

static json_object *printable_text(const char *bytes)
{
	if (!bytes)
		return NULL;
	g_autofree char *text = text_as_printable(bytes);
	return json_object_new_string(text);
}

static const char *kind_name(const FlameLabel *label)
{
	if (label->inlined)
		return "inlined";
	return label->kind == FLAME_PROCESS ? "process" : "code";
}

static void describe_labels(const Flame *flame, json_object *about)
{
	g_auto(Catalogue) images = catalogue_start(about, "images");
	json_object *functions = json_object_new_object();
	json_set(about, "functions", functions);
	json_object *names = json_set_array(functions, "name");
	json_object *places = json_set_array(functions, "image");
	json_object *kinds = json_set_array(functions, "kind");
	json_object *colours = json_set_array(functions, "colour");
	for (guint i = 0; i < flame->labels->len; i++) {
		const FlameLabel *label = flame->labels->pdata[i];
		uint32_t image = catalogue_add(&images, printable_text(label->image));
		json_object_array_add(names, printable_text(label->name));
		json_object_array_add(places, json_object_new_int64(image));
		json_object_array_add(kinds, json_object_new_string(kind_name(label)));
		json_object_array_add(colours, json_object_new_string(flame_colour(label).text));
	}
}

static Timeline find_timeline(const Flame *flame)
{
	const Profile *profile = flame->sides[0].profile;
	int64_t step = profile->detail.bucket_length;
	if (flame->side_count > 1 || step <= 0 || profile->start <= 0 || profile->row_count == 0)
		return (Timeline){ 0 };
	int64_t first = profile->start - profile->start % step, last = MAX(profile->end - 1, first);
	for (uint32_t i = 0; i < profile->row_count; i++) {
		if (profile->rows[i].time <= 0)
			return (Timeline){ 0 };
		first = MIN(first, profile->rows[i].time);
		last = MAX(last, profile->rows[i].time);
	}
	step *= (last - first) / step / MOST_SLICES + 1;
	return (Timeline){ first, step, (last - first) / step + 1 };
}

void html_set_time(json_object *object, const char *key, int64_t time)
{
	int64_t whole = time / NS_PER_MS;
	json_set_real(object, key, (double)whole + (double)(time % NS_PER_MS) / NS_PER_MS);
}

void html_set_utc_offset(json_object *object, int64_t time)
{
	g_autoptr(GDateTime) local = g_date_time_new_from_unix_local(time / NS_PER_SECOND);
	html_set_time(object, "utcOffset", local ? g_date_time_get_utc_offset(local) * 1000 : 0);
}

static json_object *describe_timeline(Timeline timeline)
{
	if (timeline.count < 2)
		return NULL;
	json_object *object = json_object_new_object();
	html_set_time(object, "start", timeline.start);
	html_set_utc_offset(object, timeline.start);
	html_set_time(object, "step", timeline.step);
	json_set_count(object, "count", timeline.count);
	return object;
}

/* The lists that cells refer to. A series is what the page's menus can tell apart. */
typedef struct {
	Catalogue series, processes, threads;
} Lists;

static void lists_end(Lists *lists)
{
	catalogue_end(&lists->series);
	catalogue_end(&lists->processes);
	catalogue_end(&lists->threads);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lists, lists_end)

static json_object *name_with_id(const char *name, const char *id_key, uint32_t id)
{
	json_object *entry = json_object_new_object();
	json_set(entry, "name", printable_text(name));
	json_set(entry, id_key, id == UNKNOWN_ID ? NULL : json_object_new_int64(id));
	return entry;
}

static json_object *describe_waker(Profile *profile, const ProfileRow *row)
{
	const ProfileWaker *waker = &profile->wakers[profile->threads[row->thread].waker - 1];
	json_object *entry = name_with_id(waker->comm, "tid", waker->tid);
	json_set(entry, "symbol", printable_text(key_of_row(profile, KEY_WAKER_SYMBOL, row).text));
	return entry;
}

static uint32_t add_series(Lists *lists, const Flame *flame, size_t side, const ProfileRow *row)
{
	Profile *profile = flame->sides[side].profile;
	const ProfileThread *thread = &profile->threads[row->thread];
	bool compares = flame->side_count > 1;
	json_object *process =
		name_with_id(flame_process_name(profile, row), "pid",
			     compares ? UNKNOWN_ID : profile->processes[thread->process].pid);
	if (!profile->processes[thread->process].executable)
		json_set(process, "isComm", json_object_new_boolean(true));
	json_object *named_thread = name_with_id(thread->comm ?: UNKNOWN_NAME, "tid",
						 compares ? UNKNOWN_ID : thread->tid);

	json_object *entry = json_object_new_object();
	json_set_count(entry, "side", side);
	json_set_count(entry, "event", compares ? 0 : row->event);
	json_set_count(entry, "process", catalogue_add(&lists->processes, process));
	json_set_count(entry, "thread", catalogue_add(&lists->threads, named_thread));
	json_set_text(entry, "wait", wait_reason_name(row->wait));
	json_set(entry, "service", printable_text(thread->service));
	if (thread->waker)
		json_set(entry, "waker", describe_waker(profile, row));
	return catalogue_add(&lists->series, entry);
}

typedef struct {
	uint32_t thread, event, wait;
	uint32_t series; /* plus one */
} KnownSeries;

static GArray *gather_cells(const Flame *flame, Timeline timeline, json_object *about)
{
	g_auto(Lists) lists = { catalogue_start(about, "series"),
				catalogue_start(about, "processes"),
				catalogue_start(about, "threads") };
	GArray *cells = g_array_new(false, false, sizeof(Cell));
	const PathEnd *end = flame->ends;
	for (size_t side = 0; side < flame->side_count; side++) {
		g_auto(InternTable) seen =
			intern_table_make(sizeof(KnownSeries), offsetof(KnownSeries, series));
		for (guint i = 0; i < flame->sides[side].rows->len; i++, end++) {
			FlameRow drawn = g_array_index(flame->sides[side].rows, FlameRow, i);
			const ProfileRow *row = drawn.row;
			KnownSeries key = { row->thread, row->event, row->wait, 0 };
			KnownSeries *known =
				intern_table_item(&seen, intern_table_add(&seen, &key));
			if (!known->series)
				known->series = 1 + add_series(&lists, flame, side, row);
			uint32_t slice =
				timeline.count ? (row->time - timeline.start) / timeline.step : 0;
			Cell cell = { end->last, known->series - 1, slice, end->self,
				      drawn.weight };
			g_array_append_val(cells, cell);
		}
	}
	return cells;
}

static int compare_cells(gconstpointer a, gconstpointer b)
{
	const Cell *left = a, *right = b;
	if (left->node != right->node)
		return left->node < right->node ? -1 : 1;
	if (left->series != right->series)
		return left->series < right->series ? -1 : 1;
	if (left->slice != right->slice)
		return left->slice < right->slice ? -1 : 1;
	return (left->self > right->self) - (left->self < right->self);
}

/* Rows that differed only in their addresses or threads become one cell. */
static void merge_cells(GArray *cells)
{
	g_array_sort(cells, compare_cells);
	Cell *all = (Cell *)cells->data;
	guint kept = 0;
	for (guint i = 0; i < cells->len; i++) {
		if (kept && compare_cells(&all[kept - 1], &all[i]) == 0)
			weight_add(&all[kept - 1].weight, all[i].weight);
		else
			all[kept++] = all[i];
	}
	g_array_set_size(cells, kept);
}

static void put_number(GByteArray *bytes, uint64_t number)
{
	uint8_t encoded[10];
	guint size = 0;
	for (; number >= 128; number >>= 7)
		encoded[size++] = number | 128;
	encoded[size++] = number;
	g_byte_array_append(bytes, encoded, size);
}

static uint32_t levels_between(const CallTree *tree, uint32_t node, uint32_t ancestor)
{
	uint32_t levels = 0;
	for (; node != ancestor; node = tree->nodes[node].parent)
		levels++;
	return levels;
}

static void put_nodes(GByteArray *bytes, const CallTree *tree)
{
	for (uint32_t i = 0; i < tree->count; i++)
		put_number(bytes, i ? levels_between(tree, i - 1, tree->nodes[i].parent) : 0);
	for (uint32_t i = 0; i < tree->count; i++)
		put_number(bytes, tree->nodes[i].symbol);
}

static void put_cells(GByteArray *bytes, const CallTree *tree, const Cell *cells, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		put_number(bytes, cells[i].node - (i ? cells[i - 1].node : 0));
	for (uint32_t i = 0; i < count; i++)
		put_number(bytes, cells[i].series);
	for (uint32_t i = 0; i < count; i++) {
		bool goes_on = i && cells[i].node == cells[i - 1].node &&
			       cells[i].series == cells[i - 1].series;
		put_number(bytes, cells[i].slice - (goes_on ? cells[i - 1].slice : 0));
	}
	for (uint32_t i = 0; i < count; i++)
		put_number(bytes, levels_between(tree, cells[i].node, cells[i].self));
	for (uint32_t i = 0; i < count; i++)
		put_number(bytes, cells[i].weight.samples);
	for (uint32_t i = 0; i < count; i++)
		put_number(bytes, cells[i].weight.value);
}

GByteArray *html_data_encode(const Flame *flame, json_object *about)
{
	Timeline timeline = find_timeline(flame);
	g_autoptr(GArray) cells = gather_cells(flame, timeline, about);
	merge_cells(cells);
	describe_labels(flame, about);
	json_set(about, "timeline", describe_timeline(timeline));
	json_set_count(about, "nodes", flame->tree->count);
	json_set_count(about, "cells", cells->len);

	GByteArray *bytes = g_byte_array_new();
	put_nodes(bytes, flame->tree);
	put_cells(bytes, flame->tree, (const Cell *)cells->data, cells->len);
	return bytes;
}
