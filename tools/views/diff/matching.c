#include "tools/views/diff/matching.h"

#include "tools/profile/grouping.h"
#include "tools/profile/intern_table.h"
#include "tools/views/diff/path_tails.h"
#include "tools/views/diff/source_lines.h"

struct Matching {
	InternTable rows;
	Weight totals[2 * OBSERVATIONS_MOST_PARTS];

	/* Only while it is being made: */
	PathTails *tails;
	MovedLines *moved;		     /* NULL unless lines are a key */
	const char *old_script, *new_script; /* the one took the other's place; else NULL */
};

/*
 * An item of `rows` is the key values that it is found by, those that are shown, its growth
 * with callees, and then a weight for each part of before and of after.
 */
static KeyValue *shown_values_of(const InternTable *rows, uint32_t index)
{
	return (KeyValue *)((char *)intern_table_item(rows, index) + rows->key_size);
}

static double *growth_of(const InternTable *rows, uint32_t index)
{
	return (double *)((char *)shown_values_of(rows, index) + rows->key_size);
}

static Weight *weights_of(const InternTable *rows, uint32_t index)
{
	return (Weight *)(growth_of(rows, index) + 1);
}

static bool is_path(Key key, KeyValue value)
{
	return (key == KEY_IMAGE || key == KEY_FILE) && value.text;
}

static KeyValue common_value(Comparison *comparison, const PathTails *tails, Key key,
			     KeyValue value)
{
	if (is_path(key, value))
		value.text = path_tails_get(tails, value.text);
	if (!key_is_number(key) && value.text)
		value.text = g_string_chunk_insert_const(comparison->texts, value.text);
	return value;
}

static const char *script_of(Comparison *comparison, const char *definition)
{
	const char *name = path_last_part(definition), *line = strrchr(name, ':');
	g_autofree char *file = g_strndup(name, line ? (size_t)(line - name) : strlen(name));
	return g_string_chunk_insert_const(comparison->texts, file);
}

/* A script's function stays the same when its file is moved or renamed, or is edited above it. */
static KeyValue lasting_value(Comparison *comparison, const Matching *matching, Key key,
			      KeyValue value)
{
	if (key != KEY_DEFINITION || !value.text)
		return value;
	value.text = script_of(comparison, value.text);
	if (value.text == matching->old_script && matching->new_script)
		value.text = matching->new_script;
	return value;
}

/* The script of the heaviest row of `ours` that `theirs` has no row of, or NULL. */
static const char *own_script(Comparison *comparison, const Grouping *ours, const Grouping *theirs)
{
	int key = keys_find(&comparison->by.keys, KEY_DEFINITION);
	if (key < 0)
		return NULL;
	g_autoptr(GHashTable) scripts = g_hash_table_new(NULL, NULL);
	for (size_t rank = 0; rank < grouping_count(theirs); rank++) {
		const char *definition = grouping_get(theirs, rank).values[key].text;
		if (definition)
			g_hash_table_add(scripts, (char *)script_of(comparison, definition));
	}
	for (size_t rank = 0; rank < grouping_count(ours); rank++) {
		const char *definition = grouping_get(ours, rank).values[key].text;
		const char *script = definition ? script_of(comparison, definition) : NULL;
		if (script && !g_hash_table_contains(scripts, script))
			return script;
	}
	return NULL;
}

static Grouping *group_side(const Comparison *comparison, const Observations *observations,
			    PathTails *tails)
{
	const Keys *keys = &comparison->by.keys;
	GroupColumns columns = { observations->part_count, observations_part_of, observations };
	Grouping *grouping = profile_group_in_columns(
		observations->profile, keys, comparison->by.inclusive || comparison->by.for_gate,
		&columns);
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	for (size_t rank = 0; rank < grouping_count(grouping); rank++) {
		const KeyValue *values = grouping_get(grouping, rank).values;
		for (size_t i = 0; i < keys->count; i++)
			if (is_path(keys->keys[i], values[i]))
				g_ptr_array_add(paths, (char *)values[i].text);
	}
	path_tails_add_side(tails, paths);
	return grouping;
}

static uint32_t match_group(Comparison *comparison, Matching *matching, Group group, bool is_before)
{
	const Keys *keys = &comparison->by.keys;
	KeyValue values[KEY_COUNT], lasting[KEY_COUNT];
	for (size_t i = 0; i < keys->count; i++) {
		Key key = keys->keys[i];
		values[i] = common_value(comparison, matching->tails, key, group.values[i]);
		if (key == KEY_LINE && is_before)
			values[i].number = moved_lines_get(
				matching->moved, group.values[keys_find(keys, KEY_FILE)].text,
				values[i].number);
		lasting[i] = lasting_value(comparison, matching, key, values[i]);
	}
	uint32_t index = intern_table_add(&matching->rows, lasting);
	memcpy(shown_values_of(&matching->rows, index), values, matching->rows.key_size);
	return index;
}

/* A row for several functions of one name and file must not show the line of one of them. */
static void show_no_line(Comparison *comparison, Matching *matching, uint32_t index)
{
	int key = keys_find(&comparison->by.keys, KEY_DEFINITION);
	const KeyValue *lasting = intern_table_item(&matching->rows, index);
	if (key >= 0)
		shown_values_of(&matching->rows, index)[key] = lasting[key];
}

static void add_side(Comparison *comparison, Matching *matching, const Observations *observations,
		     const Grouping *grouping)
{
	bool is_before = observations == &comparison->before;
	size_t first_part = is_before ? 0 : comparison->before.part_count;
	g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
	for (size_t rank = 0; rank < grouping_count(grouping); rank++) {
		Group group = grouping_get(grouping, rank);
		uint32_t index = match_group(comparison, matching, group, is_before);
		if (!g_hash_table_add(matched, GUINT_TO_POINTER(index)))
			show_no_line(comparison, matching, index);
		Weight *weights = weights_of(&matching->rows, index) + first_part;
		const Weight *shown = comparison->by.inclusive ? group.total : group.self;
		double with_callees = 0;
		for (uint32_t part = 0; part < observations->part_count; part++) {
			weight_add(&weights[part], shown[part]);
			weight_add(&matching->totals[first_part + part], group.self[part]);
			with_callees += (double)group.total[part].value * observations->unit /
					observations->size;
		}
		*growth_of(&matching->rows, index) += is_before ? -with_callees : with_callees;
	}
}

static void match_sides(Comparison *comparison, Matching *matching)
{
	const Observations *before = &comparison->before, *after = &comparison->after;
	g_autoptr(PathTails) tails = matching->tails = path_tails_new();
	g_autoptr(MovedLines) moved = matching->moved =
		keys_find(&comparison->by.keys, KEY_LINE) < 0
			? NULL
			: moved_lines_new(before->profile, after->profile);
	g_autoptr(Grouping) of_before = group_side(comparison, before, tails);
	g_autoptr(Grouping) of_after = group_side(comparison, after, tails);
	matching->old_script = own_script(comparison, of_before, of_after);
	matching->new_script = own_script(comparison, of_after, of_before);
	add_side(comparison, matching, before, of_before);
	add_side(comparison, matching, after, of_after);
}

Matching *matching_new(Comparison *comparison)
{
	size_t key_size = comparison->by.keys.count * sizeof(KeyValue);
	size_t parts = comparison->before.part_count + comparison->after.part_count;
	Matching *matching = g_new0(Matching, 1);
	matching->rows =
		intern_table_make(2 * key_size + sizeof(double) + parts * sizeof(Weight), key_size);
	match_sides(comparison, matching);
	return matching;
}

void matching_free(Matching *matching)
{
	intern_table_clear(&matching->rows);
	g_free(matching);
}

uint32_t matching_count(const Matching *matching)
{
	return matching->rows.count;
}

Change matching_change(const Matching *matching, uint32_t row)
{
	Change change = { .growth_with_callees = *growth_of(&matching->rows, row) };
	memcpy(change.values, shown_values_of(&matching->rows, row), matching->rows.key_size);
	return change;
}

const Weight *matching_weights(const Matching *matching, uint32_t row)
{
	return weights_of(&matching->rows, row);
}

const Weight *matching_totals(const Matching *matching)
{
	return matching->totals;
}
