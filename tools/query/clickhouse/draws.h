/*
 * Has the server send a subsample of its sums, so that few stacks need to be fetched. A sum above a
 * threshold always comes, and a smaller one with a chance in proportion to its value. Those that
 * come then share the weight of all small ones, so each event keeps its total.
 */
#pragma once

#include "tools/query/clickhouse/conditions.h"

typedef struct Draws Draws;

/* Asks for the totals. `event_key` is SQL for an event's index, which is below `event_count`. */
Draws *draws_new(ClickHouse *server, const Conditions *conditions, const char *event_key,
		 size_t event_count, GError **error);
void draws_free(Draws *draws);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draws, draws_free)

/* How many samples meet the conditions. */
uint64_t draws_sample_count(const Draws *draws);

/* A HAVING clause for a query that groups by `keys`. */
void draws_append_having(const Draws *draws, const char *keys, GString *sql);

/*
 * Call draws_count() for every sum that came, and only then draws_scale() for each. `index` is that
 * of the sum's event. draws_scale() returns true if it made the weight an estimate.
 */
void draws_count(Draws *draws, uint32_t index, Weight weight);
bool draws_scale(Draws *draws, uint32_t index, Weight *weight);
