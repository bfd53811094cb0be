#include "daemon/collect/code/rule_pages.h"

typedef struct {
	RulePages *pages;
	uint64_t number;
	RulePage *rules; /* NULL while it is wanted */
	BudgetItem item;
} Page;

static void free_page(void *data)
{
	Page *page = data;
	budget_remove(page->pages->budget, &page->item);
	g_free(page->rules);
	g_free(page);
}

static void drop_page(void *data)
{
	Page *page = data;
	g_hash_table_remove(page->pages->by_number, GSIZE_TO_POINTER(page->number));
}

void rule_pages_clear(RulePages *pages)
{
	g_clear_pointer(&pages->by_number, g_hash_table_unref);
	g_clear_pointer(&pages->wanted, g_array_unref);
	g_clear_pointer(&pages->offered, g_array_unref);
}

static Page *page_at(const RulePages *pages, uint64_t number)
{
	return pages->by_number ? g_hash_table_lookup(pages->by_number, GSIZE_TO_POINTER(number))
				: NULL;
}

const RulePage *rule_pages_find(RulePages *pages, uint64_t number)
{
	Page *page = page_at(pages, number);
	if (!page)
		return NULL;
	budget_touch(pages->budget, &page->item);
	return page->rules;
}

/* Adds a page without rules, and its number to `list`. False if there is one already. */
static bool add_page(RulePages *pages, uint64_t number, GArray **list)
{
	if (page_at(pages, number))
		return false;
	if (!pages->by_number)
		pages->by_number = g_hash_table_new_full(NULL, NULL, NULL, free_page);
	if (!*list)
		*list = g_array_new(false, false, sizeof(uint64_t));
	Page *page = g_new(Page, 1);
	*page = (Page){ .pages = pages, .number = number, .item = { drop_page, page } };
	g_hash_table_insert(pages->by_number, GSIZE_TO_POINTER(number), page);
	g_array_append_val(*list, number);
	return true;
}

void rule_pages_want(RulePages *pages, uint64_t number)
{
	add_page(pages, number, &pages->wanted);
}

void rule_pages_put(RulePages *pages, uint64_t number, RulePage *rules)
{
	Page *page = page_at(pages, number);
	page->rules = rules;
	if (rules)
		budget_set(pages->budget, &page->item, sizeof *page + rules->size);
	else
		drop_page(page);
}

void rule_pages_offer(RulePages *pages, uint64_t number, RulePage *rules)
{
	if (add_page(pages, number, &pages->offered))
		rule_pages_put(pages, number, rules);
	else
		g_free(rules);
}

void rule_pages_take_offered(RulePages *pages, RulePageVisitor *visit, void *context)
{
	g_autoptr(GArray) numbers = g_steal_pointer(&pages->offered);
	for (guint i = 0; numbers && i < numbers->len; i++) {
		const Page *page = page_at(pages, g_array_index(numbers, uint64_t, i));
		if (page && page->rules)
			visit(context, page->number, page->rules);
	}
}
