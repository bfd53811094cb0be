#include "tools/profile/grouping.h"

#include "tools/profile/intern_table.h"
#include "tools/profile/waiting.h"

/* A group is its key values, then a self weight for each column, then totals if it is inclusive. */
struct Grouping {
	Profile *profile;
	Keys keys;
	uint32_t column_count;
	bool inclusive;
	InternTable groups;
	GArray *visits; /* of Visit, for each group, if it is inclusive */
	uint32_t *order;
};

typedef struct {
	uint32_t last_row; /* that was added to its total, plus one */
	uint32_t height;   /* the most frames that it was seen to lie above a leaf */
} Visit;

/* What walking the stacks remembers, so that most frames cost no hashing. */
typedef struct {
	InternTable contexts; /* the values of the keys that are not code */
	struct {
		uint32_t context; /* plus one */
		uint32_t group;
	} * of_frame;
} StackWalk;

static Weight *self_of(const Grouping *grouping, uint32_t group)
{
	KeyValue *values = intern_table_item(&grouping->groups, group);
	return (Weight *)(values + grouping->keys.count);
}

static Weight *total_of(const Grouping *grouping, uint32_t group)
{
	return self_of(grouping, group) + (grouping->inclusive ? grouping->column_count : 0);
}

/* `values` has those that are not code filled in. */
static uint32_t find_group(Grouping *grouping, KeyValue *values, uint32_t frame)
{
	for (size_t i = 0; i < grouping->keys.count; i++)
		if (key_is_code(grouping->keys.keys[i]))
			values[i] = key_of_frame(grouping->profile, grouping->keys.keys[i], frame);
	return intern_table_add(&grouping->groups, values);
}

static void add_to_callers(Grouping *grouping, StackWalk *walk, KeyValue *values, uint32_t row,
			   uint32_t column)
{
	const Profile *profile = grouping->profile;
	uint32_t context = intern_table_add(&walk->contexts, values) + 1;
	for (uint32_t node = profile->rows[row].stack, height = 0; node != NO_INDEX;
	     node = profile->nodes[node].parent, height++) {
		uint32_t frame = profile->nodes[node].frame;
		if (walk->of_frame[frame].context != context) {
			walk->of_frame[frame].context = context;
			walk->of_frame[frame].group = find_group(grouping, values, frame);
			g_array_set_size(grouping->visits, grouping->groups.count);
		}
		uint32_t group = walk->of_frame[frame].group;
		Visit *visit = &g_array_index(grouping->visits, Visit, group);
		if (visit->last_row != row + 1)
			weight_add(&total_of(grouping, group)[column], profile->rows[row].weight);
		*visit = (Visit){ row + 1, MAX(visit->height, height) };
	}
}

static void add_rows(Grouping *grouping, const uint32_t *column_of_row)
{
	Profile *profile = grouping->profile;
	size_t key_size = grouping->groups.key_size;
	StackWalk walk = { .contexts = intern_table_make(key_size, key_size) };
	walk.of_frame = g_malloc0_n(profile->frame_count, sizeof *walk.of_frame);

	for (uint32_t index = 0; index < profile->row_count; index++) {
		const ProfileRow *row = &profile->rows[index];
		uint32_t column = column_of_row ? column_of_row[index] : row->event;
		if (column == NO_INDEX)
			continue;
		KeyValue values[KEY_COUNT] = { 0 };
		for (size_t i = 0; i < grouping->keys.count; i++)
			if (!key_is_code(grouping->keys.keys[i]))
				values[i] = key_of_row(profile, grouping->keys.keys[i], row);
		if (grouping->inclusive)
			add_to_callers(grouping, &walk, values, index, column);
		uint32_t group = find_group(grouping, values, profile_row_frame(profile, row));
		weight_add(&self_of(grouping, group)[column], row->weight);
	}
	intern_table_clear(&walk.contexts);
	g_free(walk.of_frame);
}

Grouping *profile_group_in_columns(Profile *profile, const Keys *keys, bool inclusive,
				   const uint32_t *column_of_row, uint32_t column_count)
{
	column_count = MAX(column_count, 1);
	size_t key_size = keys->count * sizeof(KeyValue);
	size_t weights_size = (inclusive ? 2 : 1) * sizeof(Weight) * column_count;
	Grouping *grouping = g_new(Grouping, 1);
	*grouping = (Grouping){ .profile = profile,
				.keys = *keys,
				.column_count = column_count,
				.inclusive = inclusive,
				.visits = g_array_new(FALSE, TRUE, sizeof(Visit)),
				.groups = intern_table_make(key_size + weights_size, key_size) };
	add_rows(grouping, column_of_row);
	grouping->order = g_new(uint32_t, grouping->groups.count);
	for (uint32_t i = 0; i < grouping->groups.count; i++)
		grouping->order[i] = i;
	grouping_sort(grouping, 0);
	return grouping;
}

Grouping *profile_group(Profile *profile, const Keys *keys, bool inclusive)
{
	return profile_group_in_columns(profile, keys, inclusive, NULL, profile->event_count);
}

void grouping_free(Grouping *grouping)
{
	intern_table_clear(&grouping->groups);
	g_array_unref(grouping->visits);
	g_free(grouping->order);
	g_free(grouping);
}

typedef struct {
	const Grouping *grouping;
	uint32_t column;
} Order;

static int compare_groups(const void *left, const void *right, void *context)
{
	const Order *order = context;
	const Grouping *grouping = order->grouping;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	/* Rows that tie, as all do that the event never hit, are ordered by the other events. */
	for (uint32_t i = 0; i < grouping->column_count; i++) {
		uint32_t column = (order->column + i) % grouping->column_count;
		uint64_t of_a = total_of(grouping, a)[column].value;
		uint64_t of_b = total_of(grouping, b)[column].value;
		if (of_a != of_b)
			return of_a > of_b ? -1 : 1;
	}
	if (grouping->inclusive) {
		uint32_t of_a = g_array_index(grouping->visits, Visit, a).height;
		uint32_t of_b = g_array_index(grouping->visits, Visit, b).height;
		if (of_a != of_b)
			return of_a > of_b ? -1 : 1;
	}
	return keys_compare(&grouping->keys, intern_table_item(&grouping->groups, a),
			    intern_table_item(&grouping->groups, b));
}

void grouping_sort(Grouping *grouping, uint32_t event)
{
	g_qsort_with_data(grouping->order, (int)grouping->groups.count, sizeof(uint32_t),
			  compare_groups, &(Order){ grouping, event });
}

size_t grouping_count(const Grouping *grouping)
{
	return grouping->groups.count;
}

Group grouping_get(const Grouping *grouping, size_t rank)
{
	uint32_t group = grouping->order[rank];
	return (Group){ intern_table_item(&grouping->groups, group), self_of(grouping, group),
			total_of(grouping, group) };
}
