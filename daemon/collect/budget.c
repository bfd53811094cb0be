#include "daemon/collect/budget.h"

void budget_set(Budget *budget, BudgetItem *item, size_t bytes)
{
	budget_remove(budget, item);
	item->bytes = bytes;
	item->link.data = item;
	budget->used += bytes;
	g_queue_push_tail_link(&budget->items, &item->link);
}

void budget_touch(Budget *budget, BudgetItem *item)
{
	if (item->link.data && item->link.next)
		budget_set(budget, item, item->bytes);
}

void budget_remove(Budget *budget, BudgetItem *item)
{
	if (!item->link.data)
		return;
	g_queue_unlink(&budget->items, &item->link);
	item->link.data = NULL;
	budget->used -= item->bytes;
}

void budget_trim(Budget *budget)
{
	for (guint left = budget->items.length; left && budget->used > budget->limit; left--) {
		BudgetItem *oldest = g_queue_peek_head(&budget->items);
		if (!oldest)
			break;
		/* Move it to the back first, so that the next item is tried if this one stays. */
		budget_touch(budget, oldest);
		oldest->evict(oldest->owner);
	}
}
