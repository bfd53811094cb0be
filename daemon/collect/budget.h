/*
 * The memory that all of a collector's caches may take together. What was used longest ago is
 * evicted first, and its owner loads it again when it is needed. For one thread.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Embedded in the object whose memory it accounts for. Initialize it as { evict, owner }. */
typedef struct {
	/* Frees the memory and calls budget_remove(), or does nothing while it is in use. */
	void (*evict)(void *owner);
	void *owner;
	size_t bytes;
	GList link;
} BudgetItem;

/* Start it as { limit }. */
typedef struct {
	size_t limit;
	size_t used;
	GQueue items;
} Budget;

/* Adds the item or changes its size. It counts as just used. */
void budget_set(Budget *budget, BudgetItem *item, size_t bytes);
/* These two ignore an item that is not in the budget. */
void budget_touch(Budget *budget, BudgetItem *item);
void budget_remove(Budget *budget, BudgetItem *item);

/* Evicts items until the rest fit the limit. No other call evicts anything. */
void budget_trim(Budget *budget);
