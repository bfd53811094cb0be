#include "tools/formats/export/flame_rows.h"

#include "tools/profile/intern_table.h"

#include <math.h>

#define NORMAL_95 1.96

/* Light rows of one event and time, of which one is chosen by its weight to stand for all. */
typedef struct {
	int64_t time;
	uint64_t event;
	FlameRow chosen;
	bool is_mixed;
} Pool;

/*
 * Moves the pool's chosen row to `side`. Adds to `variances`, by event, the most that the random
 * choice can add to the variance of any sum.
 */
static void empty_pool(Pool *pool, FlameSide *side, double *variances)
{
	if (pool->chosen.row)
		g_array_append_val(side->rows, pool->chosen);
	if (pool->is_mixed)
		variances[pool->event] += pow((double)pool->chosen.weight.value / 2, 2);
	*pool = (Pool){ .time = pool->time, .event = pool->event };
}

FlameSide flame_side_make(Profile *profile, uint32_t event, uint32_t draws)
{
	FlameSide side = { profile, g_array_new(FALSE, FALSE, sizeof(FlameRow)), 0 };
	g_auto(InternTable) pools = intern_table_make(sizeof(Pool), offsetof(Pool, chosen));
	g_autofree double *variances = g_new0(double, profile->event_count);
	g_autoptr(GRand) random = g_rand_new_with_seed(draws);
	for (const ProfileRow *row = profile->rows; row < profile->rows + profile->row_count;
	     row++) {
		if (event != NO_INDEX && row->event != event)
			continue;
		uint64_t full = draws ? profile->events[row->event].total.value / draws : 0;
		if (row->weight.value >= full) {
			g_array_append_val(side.rows, ((FlameRow){ row, row->weight }));
			continue;
		}
		Pool key = { .time = row->time, .event = row->event };
		Pool *pool = intern_table_item(&pools, intern_table_add(&pools, &key));
		FlameRow *chosen = &pool->chosen;
		pool->is_mixed = chosen->row;
		weight_add(&chosen->weight, row->weight);
		if (!chosen->row || g_rand_double(random) * (double)chosen->weight.value <
					    (double)row->weight.value)
			chosen->row = row;
		if (chosen->weight.value >= full)
			empty_pool(pool, &side, variances);
	}
	for (uint32_t i = 0; i < pools.count; i++)
		empty_pool(intern_table_item(&pools, i), &side, variances);
	for (uint32_t i = 0; i < profile->event_count; i++)
		side.margin =
			MAX(side.margin, 100 * NORMAL_95 * sqrt(variances[i]) /
						 (double)MAX(profile->events[i].total.value, 1));
	return side;
}

void flame_side_clear(FlameSide *side)
{
	g_clear_pointer(&side->rows, g_array_unref);
}
