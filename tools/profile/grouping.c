#include "tools/profile/grouping.h"

#include "tools/profile/inclusive_sums.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/waiting.h"

/* A group is its key values, then a self weight for each column, then totals if it is inclusive. */
struct Grouping {
	Profile *profile;
	Keys keys;
	uint32_t column_count;
	bool inclusive;
	InternTable groups;
	GArray *depths;	 /* of each group in the stacks, if it is inclusive */
	GArray *longest; /* in ms, of each group up to the last that has a wait */
	uint32_t *order;
};

static Weight *self_of(const Grouping *grouping, uint32_t group)
{
	KeyValue *values = intern_table_item(&grouping->groups, group);
	return (Weight *)(values + grouping->keys.count);
}

static Weight *total_of(const Grouping *grouping, uint32_t group)
{
	return self_of(grouping, group) + (grouping->inclusive ? grouping->column_count : 0);
}

static uint32_t longest_of(const Grouping *grouping, uint32_t group)
{
	return group < grouping->longest->len ? g_array_index(grouping->longest, uint32_t, group)
					      : 0;
}

static uint32_t find_group(Grouping *grouping, const ProfileRow *row, uint32_t frame,
			   uint32_t level)
{
	KeyValue values[KEY_COUNT];
	for (size_t i = 0; i < grouping->keys.count; i++) {
		Key key = grouping->keys.keys[i];
		values[i] = key_is_code(key) ? key_of_call(grouping->profile, key, frame, level)
					     : key_of_row(grouping->profile, key, row);
	}
	return intern_table_add(&grouping->groups, values);
}

static void add_rows(Grouping *grouping, const GroupColumns *columns)
{
	const Profile *profile = grouping->profile;
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		uint32_t column = columns->of_row(columns->data, row);
		if (column == NO_INDEX)
			continue;
		uint32_t group =
			find_group(grouping, row, profile_row_frame(profile, row), SELF_LEVEL);
		weight_add(&self_of(grouping, group)[column], row->weight);
		if (row->longest_ms > longest_of(grouping, group)) {
			g_array_set_size(grouping->longest, grouping->groups.count);
			g_array_index(grouping->longest, uint32_t, group) = row->longest_ms;
		}
	}
}

static InclusiveSums *sum_stacks(Profile *profile, const Keys *keys)
{
	InclusiveSums *sums = inclusive_sums_new(profile, keys_code_set(keys));
	for (uint32_t i = 0; i < profile->row_count; i++)
		inclusive_sums_queue(sums, &profile->rows[i], profile->rows[i].stack,
				     profile->rows[i].weight);
	inclusive_sums_add_tree(sums, &(StackNodes){ .nodes = profile->nodes,
						     .count = profile->node_count,
						     .root = NO_INDEX });
	return sums;
}

static void add_totals(Grouping *grouping, const GroupColumns *columns)
{
	Profile *profile = grouping->profile;
	g_autoptr(InclusiveSums) own =
		profile->inclusive_sums ? NULL : sum_stacks(profile, &grouping->keys);
	size_t count;
	const InclusiveTotal *totals =
		inclusive_sums_totals(own ? own : profile->inclusive_sums, &count);
	for (size_t i = 0; i < count; i++) {
		const ProfileRow *row = &totals[i].row;
		uint32_t column = columns->of_row(columns->data, row);
		if (column == NO_INDEX)
			continue;
		uint32_t group = find_group(grouping, row, row->stack, totals[i].level);
		weight_add(&total_of(grouping, group)[column], row->weight);
		g_array_set_size(grouping->depths, grouping->groups.count);
		g_array_index(grouping->depths, uint32_t, group) = totals[i].depth;
	}
}

Grouping *profile_group_in_columns(Profile *profile, const Keys *keys, bool inclusive,
				   const GroupColumns *columns)
{
	inclusive = inclusive && keys_code_set(keys);
	uint32_t column_count = MAX(columns->count, 1);
	size_t key_size = keys->count * sizeof(KeyValue);
	size_t weights_size = (inclusive ? 2 : 1) * sizeof(Weight) * column_count;
	Grouping *grouping = g_new(Grouping, 1);
	*grouping = (Grouping){ .profile = profile,
				.keys = *keys,
				.column_count = column_count,
				.inclusive = inclusive,
				.depths = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
				.longest = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
				.groups = intern_table_make(key_size + weights_size, key_size) };
	add_rows(grouping, columns);
	if (inclusive)
		add_totals(grouping, columns);
	g_array_set_size(grouping->depths, grouping->groups.count);
	grouping->order = g_new(uint32_t, grouping->groups.count);
	for (uint32_t i = 0; i < grouping->groups.count; i++)
		grouping->order[i] = i;
	grouping_sort(grouping, 0);
	return grouping;
}

static uint32_t event_of(G_GNUC_UNUSED const void *data, const ProfileRow *row)
{
	return row->event;
}

Grouping *profile_group(Profile *profile, const Keys *keys, bool inclusive)
{
	return profile_group_in_columns(profile, keys, inclusive,
					&(GroupColumns){ profile->event_count, event_of, NULL });
}

void grouping_free(Grouping *grouping)
{
	intern_table_clear(&grouping->groups);
	g_array_unref(grouping->depths);
	g_array_unref(grouping->longest);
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
	/*
	 * Groups that tie, such as all that have none of this event, are ordered by the other
	 * events.
	 */
	for (uint32_t i = 0; i < grouping->column_count; i++) {
		uint32_t column = (order->column + i) % grouping->column_count;
		uint64_t of_a = total_of(grouping, a)[column].value;
		uint64_t of_b = total_of(grouping, b)[column].value;
		if (of_a != of_b)
			return of_a > of_b ? -1 : 1;
	}
	const uint32_t *depths = &g_array_index(grouping->depths, uint32_t, 0);
	if (depths[a] != depths[b])
		return depths[a] < depths[b] ? -1 : 1;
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
			total_of(grouping, group), longest_of(grouping, group) };
}
